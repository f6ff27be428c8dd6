//! Passes millions of small values as one block, which is faster. Such a block cannot gain a field, so
//! it suits only what no stored digest holds.

use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{self, DeserializeOwned},
    ser,
};
use serde_bytes::ByteBuf;

pub fn serialize<S: Serializer>(values: &impl Serialize, out: S) -> Result<S::Ok, S::Error> {
    out.serialize_bytes(&postcard::to_stdvec(values).map_err(ser::Error::custom)?)
}

pub fn deserialize<'a, D: Deserializer<'a>, T: DeserializeOwned>(from: D) -> Result<T, D::Error> {
    postcard::from_bytes(&ByteBuf::deserialize(from)?).map_err(de::Error::custom)
}
