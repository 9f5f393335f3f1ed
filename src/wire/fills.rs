//! `Fill` between the wire and the model.

use super::{pb, rules::decode_decimal};
use crate::model::{Decimal, Error, Fill};

impl From<&Fill> for pb::Fill {
    fn from(&Fill { index, quantity, price, fee, time, settled_index }: &Fill) -> Self {
        let text = |value: Option<Decimal>| value.map(String::from).unwrap_or_default();
        Self { index, quantity: quantity.into(), price: text(price), fee: text(fee), time, settled_index }
    }
}

impl TryFrom<&pb::Fill> for Fill {
    type Error = Error;

    fn try_from(fill: &pb::Fill) -> Result<Self, Error> {
        let pb::Fill { index, time, settled_index, .. } = *fill;
        let part = |name, text| decode_decimal(text).map_err(|problem| Self::refusal(index, name, problem));
        let quantity =
            part("quantity", &fill.quantity)?.ok_or_else(|| Self::refusal(index, "quantity", "it is empty"))?;
        Ok(Self {
            index,
            quantity,
            price: part("price", &fill.price)?,
            fee: part("fee", &fill.fee)?,
            time,
            settled_index,
        })
    }
}
