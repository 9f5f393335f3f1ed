//! The sink of `LabelTicks`.

use tonic::Status;

use super::responder::{Level, Responder};
use crate::{
    driver::{Event, Events, Sink},
    resources::Lease,
    wire::{labels::encode_pieces, pb},
};

pub struct LabelSender {
    pub responder: Responder<pb::LabelTicksResponse>,
    pub lease: Lease,
}

impl Sink<Status> for LabelSender {
    async fn take(&mut self, mut events: Events) -> Result<(), Status> {
        self.lease.record(events.bytes());
        let Some(Event::Labels(labels)) = events.next() else { return Ok(()) };
        self.responder.backlog.set(Level::Full);
        for piece in encode_pieces(&labels) {
            self.responder.send(piece).await?;
        }
        self.responder.backlog.set(Level::Large);
        Ok(())
    }
}
