//! A load generator on bare HTTP/2. It sends messages that were encoded beforehand, so it costs little.

use std::future::poll_fn;

use bytes::{Buf, Bytes, BytesMut};
use prost::Message;

use crate::support::pb;

pub const BATCH_TICKS: usize = 1 << 15;

/// A message with gRPC's prefix.
pub fn framed(message: &impl Message) -> Bytes {
    [&[0], &(message.encoded_len() as u32).to_be_bytes()[..], &message.encode_to_vec()].concat().into()
}

pub fn fixed(prices: &[i64]) -> Option<pb::Ticks> {
    Some(pb::Ticks { fixed_prices: prices.to_vec(), ..Default::default() })
}

pub fn whole_numbers(max_trades: Option<u32>, fee: i64) -> Option<pb::Rules> {
    Some(pb::Rules { max_trades, fee: fee.to_string(), scale: Some(0), ..Default::default() })
}

/// Makes one call on a new connection, and hands each response to `visit`. Returns the status code.
pub async fn call<R: Message + Default>(
    address: &str,
    method: &str,
    messages: impl Iterator<Item = Bytes>,
    mut visit: impl FnMut(R),
) -> u32 {
    let socket = tokio::net::TcpStream::connect(address).await.unwrap();
    socket.set_nodelay(true).unwrap();
    let mut builder = h2::client::Builder::new();
    let (client, connection) =
        builder.initial_window_size(1 << 20).initial_connection_window_size(1 << 28).handshake(socket).await.unwrap();
    tokio::spawn(connection);
    let request =
        http::Request::post(format!("http://{address}/profit.v1.{method}")).header("content-type", "application/grpc");
    let (response, mut body) = client.ready().await.unwrap().send_request(request.body(()).unwrap(), false).unwrap();
    let send = async {
        for message in messages {
            body.reserve_capacity(1);
            if body.capacity() == 0 && !matches!(poll_fn(|context| body.poll_capacity(context)).await, Some(Ok(_))) {
                return;
            }
            let _ = body.send_data(message, false);
        }
        let _ = body.send_data(Bytes::new(), true);
    };
    let receive = async {
        let ((head, mut body), mut buffer) = (response.await.unwrap().into_parts(), BytesMut::new());
        while let Some(Ok(data)) = body.data().await {
            body.flow_control().release_capacity(data.len()).unwrap();
            buffer.extend_from_slice(&data);
            while let Some(end) =
                buffer.get(1..5).map(|mut length| 5 + length.get_u32() as usize).filter(|&end| end <= buffer.len())
            {
                visit(R::decode(&buffer.split_to(end)[5..]).unwrap());
            }
        }
        let trailers = if head.headers.contains_key("grpc-status") {
            head.headers
        } else {
            body.trailers().await.unwrap().unwrap()
        };
        trailers["grpc-status"].to_str().unwrap().parse().unwrap()
    };
    tokio::join!(send, receive).1
}

/// `StreamMaxProfit` with `opening` and then `batches`, `rounds` times over.
pub async fn stream(
    address: &str,
    opening: pb::StreamMaxProfitRequest,
    batches: &[Bytes],
    rounds: usize,
) -> pb::Solution {
    let messages = [framed(&opening)].into_iter().chain(batches.iter().cycle().take(rounds * batches.len()).cloned());
    let mut solution = None;
    let code = call(address, "ProfitService/StreamMaxProfit", messages, |reply: pb::StreamMaxProfitResponse| {
        solution = reply.solution
    })
    .await;
    assert_eq!(code, 0);
    solution.unwrap()
}

/// `prices` in full batches.
pub fn batches(prices: &[i64], ticks: impl Fn(&[i64]) -> Option<pb::Ticks>) -> Vec<Bytes> {
    prices
        .chunks(BATCH_TICKS)
        .map(|chunk| framed(&pb::StreamMaxProfitRequest { ticks: ticks(chunk), ..Default::default() }))
        .collect()
}
