//! Reflection, routing, compression and gRPC-Web.

use prost::Message;
use tonic::codec::CompressionEncoding::{Gzip, Zstd};

use crate::support::{Server, assert_refused, assert_serves, http_1, pb, prices};

#[tokio::test]
async fn both_versions_of_reflection_list_the_services() {
    use tonic_reflection::pb::v1::{
        ServerReflectionRequest, ServerReflectionResponse, server_reflection_request::MessageRequest,
    };
    let server = Server::start("");
    for version in ["v1", "v1alpha"] {
        let mut client = tonic::client::Grpc::new(server.channel());
        client.ready().await.unwrap();
        let request = ServerReflectionRequest {
            host: String::new(),
            message_request: Some(MessageRequest::ListServices(String::new())),
        };
        let path = format!("/grpc.reflection.{version}.ServerReflection/ServerReflectionInfo").parse().unwrap();
        let codec = tonic_prost::ProstCodec::<_, ServerReflectionResponse>::default();
        let listed = format!("{:?}", client.unary(tonic::Request::new(request), path, codec).await.unwrap());
        assert!(
            ["profit.v1.ProfitService", "profit.v1.SeriesService", "grpc.health.v1.Health"]
                .iter()
                .all(|name| listed.contains(name))
        );
    }
}

#[tokio::test]
async fn unknown_services_and_methods_are_unimplemented() {
    let server = Server::start("");
    let mut client = tonic::client::Grpc::new(server.channel());
    for path in
        ["/", "/profit.v1.ProfitService", "/profit.v1.ProfitService/Other", "/profit.v2.ProfitService/MaxProfit"]
    {
        client.ready().await.unwrap();
        let answer =
            client.unary(tonic::Request::new(()), path.parse().unwrap(), tonic_prost::ProstCodec::<(), ()>::default());
        assert_refused(answer.await, tonic::Code::Unimplemented, &[]);
    }
}

#[tokio::test]
async fn replies_are_compressed_for_clients_that_compress() {
    let (server, request) = (Server::start(""), pb::MaxProfitRequest { ticks: prices(0..1000), ..Default::default() });
    for (method, name) in [(Gzip, "gzip"), (Zstd, "zstd")] {
        let mut client = server.profit().accept_compressed(method);
        assert_eq!(client.max_profit(request.clone()).await.unwrap().metadata().get("grpc-encoding"), None);
        let response = client.send_compressed(method).max_profit(request.clone()).await.unwrap();
        assert_eq!(response.metadata().get("grpc-encoding").unwrap(), name);
        assert_eq!(response.into_inner().solution.unwrap().profit, "999");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn grpc_web_is_served_only_behind_its_flag_and_to_listed_origins() {
    let message = pb::MaxProfitRequest { ticks: prices([0, 4242]), ..Default::default() }.encode_to_vec();
    let from = |server: &Server, verb: &str, origin: &str| {
        let head = format!(
            "{verb} /profit.v1.ProfitService/MaxProfit HTTP/1.1\r\nHost: test\r\nOrigin: {origin}\r\nConnection: close\r\n\
             Access-Control-Request-Method: POST\r\nContent-Type: application/grpc-web+proto\r\nContent-Length: {}\r\n\r\n",
            message.len() + 5
        );
        let request = [head.as_bytes(), &[0, 0, 0, 0, message.len() as u8], &message].concat();
        String::from_utf8_lossy(&http_1(&server.address, &request)).into_owned()
    };
    let (server, allowed) =
        (Server::start("--grpc-web-origins https://a.example,https://b.example"), "access-control-allow-origin");
    let answer = from(&server, "POST", "https://b.example");
    assert!(
        ["4242", "grpc-status:0", &format!("{allowed}: https://b.example")].iter().all(|part| answer.contains(part)),
        "{answer}"
    );
    assert!(from(&server, "OPTIONS", "https://a.example").contains(allowed));
    assert!(!from(&server, "OPTIONS", "https://c.example").contains(allowed));
    assert_serves(&mut server.profit()).await;
    assert!(!from(&Server::start(""), "POST", "https://a.example").contains("4242"));
}
