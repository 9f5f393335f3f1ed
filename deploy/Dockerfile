# From the repository's root: docker build -f deploy/Dockerfile -t profit .
FROM rust:1-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --locked --profile dist && mkdir /data

FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /source/target/dist/profit /usr/local/bin/profit
COPY --from=build --chown=nonroot:nonroot /data /data
VOLUME /data
# The server listens beyond loopback, so it stops and says what to set unless it is given credentials: PROFIT_TOKEN_FILE
# with PROFIT_TLS_CERT and PROFIT_TLS_KEY, or on a trusted network PROFIT_ALLOW_ANONYMOUS=true.
ENV PROFIT_LISTEN=0.0.0.0:50051 PROFIT_STORE=/data/profit.db PROFIT_LOG_FORMAT=json
EXPOSE 50051
HEALTHCHECK CMD ["profit", "health", "--local"]
ENTRYPOINT ["profit"]
CMD ["serve"]
