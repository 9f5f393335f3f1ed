//! The sink of `LabelTicks`.

use tokio::{sync::mpsc, time::timeout};
use tonic::Status;

use super::context::Context;
use crate::{
    driver::{Event, Events, Sink},
    wire::{labels::encode_pieces, pb},
};

pub struct LabelSender<'a> {
    pub sender: &'a mpsc::Sender<Result<pb::LabelTicksResponse, Status>>,
    pub context: &'a Context,
}

impl Sink<Status> for LabelSender<'_> {
    async fn take(&mut self, mut events: Events) -> Result<(), Status> {
        let _lease = self.context.resources.budget.charge(events.bytes())?;
        let Some(Event::Labels(labels)) = events.next() else { return Ok(()) };
        let stalled = |_| {
            Status::resource_exhausted("the labels have waited too long to be read; read on, or raise --stall-timeout")
        };
        for piece in encode_pieces(&labels) {
            let _ = timeout(self.context.stall_timeout, self.sender.send(Ok(piece))).await.map_err(stalled)?;
        }
        // The last pieces stay charged until the transport has taken them.
        let _ = timeout(self.context.stall_timeout, self.sender.reserve_many(self.sender.max_capacity())).await;
        Ok(())
    }
}
