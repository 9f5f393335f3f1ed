# `buf generate` writes Go, Java and TypeScript stubs to gen/. Set the Go prefix to a path in your own module.
version: v2
inputs:
  - directory: proto
managed:
  enabled: true
  override:
    - file_option: go_package_prefix
      value: example.com/yours/gen/go
plugins:
  - { remote: buf.build/protocolbuffers/go, out: gen/go, opt: paths=source_relative }
  - { remote: buf.build/grpc/go, out: gen/go, opt: paths=source_relative }
  - { remote: buf.build/protocolbuffers/java, out: gen/java }
  - { remote: buf.build/grpc/java, out: gen/java }
  - { remote: buf.build/bufbuild/es, out: gen/ts, opt: target=ts }
