//! Decodes Postbag's slim encoding from a slice.
//!
//! Postbag's own decoder takes each byte through every struct that is open around it, and allocates for each struct and
//! each float. In the page, that took as long as all else that opening a digest needs.

use std::{borrow::Cow, fmt};

use serde::de::{
    self, DeserializeOwned, DeserializeSeed, Deserializer, EnumAccess, IntoDeserializer, MapAccess, SeqAccess,
    VariantAccess, Visitor,
};

const HEADER_BYTES: usize = 2;
/// A struct lies in pieces, of which all but the last have this length.
const FULL_PIECE: usize = u16::MAX as usize;
/// This length is written twice, since it also marks a sequence of unknown length. The model has none.
const DOUBLED_LEN: usize = 125;

#[derive(Debug, thiserror::Error)]
#[error("the summary is damaged")]
pub struct Damaged;

impl de::Error for Damaged {
    fn custom<T: fmt::Display>(_: T) -> Self {
        Self
    }
}

type Decoded<T> = Result<T, Damaged>;

/// Takes one value off the start of `bytes`. `T` must not contain itself, since nothing limits the depth.
pub fn decode<T: DeserializeOwned>(bytes: &mut &[u8]) -> Decoded<T> {
    let mut decoder = Decoder(bytes.get(HEADER_BYTES..).ok_or(Damaged)?);
    T::deserialize(&mut decoder).inspect(|_| *bytes = decoder.0)
}

struct Decoder<'a>(&'a [u8]);

impl<'a> Decoder<'a> {
    #[inline(always)]
    fn byte(&mut self) -> Decoded<u8> {
        let [first, rest @ ..] = self.0 else { return Err(Damaged) };
        self.0 = rest;
        Ok(*first)
    }

    fn varint(&mut self) -> Decoded<u64> {
        let (mut number, mut shift) = (0, 0);
        while shift < u64::BITS {
            let byte = self.byte()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(number);
            }
            shift += 7;
        }
        Err(Damaged)
    }

    fn size(&mut self) -> Decoded<usize> {
        self.varint()?.try_into().map_err(|_| Damaged)
    }

    fn take(&mut self, len: usize) -> Decoded<&'a [u8]> {
        self.0.split_off(..len).ok_or(Damaged)
    }

    fn bytes(&mut self) -> Decoded<&'a [u8]> {
        self.size().and_then(|len| self.take(len))
    }

    fn text(&mut self) -> Decoded<&'a str> {
        str::from_utf8(self.bytes()?).map_err(|_| Damaged)
    }

    fn array<const N: usize>(&mut self) -> Decoded<[u8; N]> {
        self.take(N)?.try_into().map_err(|_| Damaged)
    }

    fn flag(&mut self) -> Decoded<bool> {
        self.byte()?.try_into().map_err(|_| Damaged)
    }

    fn pieces(&mut self) -> Decoded<Cow<'a, [u8]>> {
        let mut piece = self.bytes()?;
        let mut whole = Cow::Borrowed(piece);
        while piece.len() == FULL_PIECE {
            piece = self.bytes()?;
            whole.to_mut().extend_from_slice(piece);
        }
        Ok(whole)
    }

    fn items(&mut self) -> Decoded<Items<'_, 'a>> {
        let left = self.size()?;
        if left == DOUBLED_LEN && self.size()? != DOUBLED_LEN {
            return Err(Damaged);
        }
        Ok(Items { decoder: self, left })
    }
}

/// Each row has some methods of `Deserializer`, and what they do with their decoder and their visitor.
macro_rules! methods {
    ($($($name:ident)+ => |$decoder:pat_param, $visitor:pat_param| $body:expr;)+) => {$($(
        fn $name<V: Visitor<'de>>(self, $visitor: V) -> Decoded<V::Value> {
            let $decoder = self;
            $body
        }
    )+)+};
}

impl<'de> Deserializer<'de> for &mut Decoder<'_> {
    type Error = Damaged;

    methods! {
        deserialize_bool => |own, visitor| visitor.visit_bool(own.flag()?);
        deserialize_u8 => |own, visitor| visitor.visit_u8(own.byte()?);
        deserialize_i8 => |own, visitor| visitor.visit_i8(own.byte()?.cast_signed());
        deserialize_u16 deserialize_u32 deserialize_u64 => |own, visitor| visitor.visit_u64(own.varint()?);
        deserialize_i16 deserialize_i32 deserialize_i64 => |own, visitor| visitor.visit_i64(unzigzag(own.varint()?));
        deserialize_f32 => |own, visitor| visitor.visit_f32(f32::from_le_bytes(own.array()?));
        deserialize_f64 => |own, visitor| visitor.visit_f64(f64::from_le_bytes(own.array()?));
        deserialize_char deserialize_str deserialize_string => |own, visitor| visitor.visit_str(own.text()?);
        deserialize_bytes deserialize_byte_buf => |own, visitor| visitor.visit_bytes(own.bytes()?);
        deserialize_option => |own, visitor| if own.flag()? { visitor.visit_some(own) } else { visitor.visit_none() };
        deserialize_unit => |_, visitor| visitor.visit_unit();
        deserialize_seq => |own, visitor| visitor.visit_seq(own.items()?);
        deserialize_map => |own, visitor| visitor.visit_map(own.items()?);
        deserialize_any deserialize_identifier deserialize_ignored_any => |_, _| Err(Damaged);
    }

    fn deserialize_unit_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Decoded<V::Value> {
        visitor.visit_unit()
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Decoded<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, left: usize, visitor: V) -> Decoded<V::Value> {
        visitor.visit_seq(Items { decoder: self, left })
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(self, _: &str, len: usize, visitor: V) -> Decoded<V::Value> {
        self.deserialize_tuple(len, visitor)
    }

    /// Fields that a later release has added are passed over.
    fn deserialize_struct<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Decoded<V::Value> {
        let fields = self.size()?;
        Decoder(&self.pieces()?).deserialize_tuple(fields, visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Decoded<V::Value> {
        visitor.visit_enum(self)
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

fn unzigzag(number: u64) -> i64 {
    (number >> 1).cast_signed() ^ -(number & 1).cast_signed()
}

struct Items<'a, 'b> {
    decoder: &'a mut Decoder<'b>,
    left: usize,
}

impl<'de> SeqAccess<'de> for Items<'_, '_> {
    type Error = Damaged;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Decoded<Option<S::Value>> {
        let Some(left) = self.left.checked_sub(1) else { return Ok(None) };
        self.left = left;
        seed.deserialize(&mut *self.decoder).map(Some)
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.left.min(self.decoder.0.len()))
    }
}

impl<'de> MapAccess<'de> for Items<'_, '_> {
    type Error = Damaged;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Decoded<Option<S::Value>> {
        self.next_element_seed(seed)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Decoded<S::Value> {
        seed.deserialize(&mut *self.decoder)
    }

    fn size_hint(&self) -> Option<usize> {
        SeqAccess::size_hint(self)
    }
}

impl<'de> EnumAccess<'de> for &mut Decoder<'_> {
    type Error = Damaged;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Decoded<(S::Value, Self)> {
        Ok((seed.deserialize(self.varint()?.into_deserializer())?, self))
    }
}

impl<'de> VariantAccess<'de> for &mut Decoder<'_> {
    type Error = Damaged;

    fn unit_variant(self) -> Decoded<()> {
        Ok(())
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Decoded<S::Value> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'de>>(self, len: usize, visitor: V) -> Decoded<V::Value> {
        self.deserialize_tuple(len, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(self, fields: &'static [&'static str], visitor: V) -> Decoded<V::Value> {
        self.deserialize_struct("", fields, visitor)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use serde::{Deserialize, Serialize};

    use super::*;

    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    enum Shape {
        Unit,
        Pair(u8, i8),
        Named { text: String, number: Option<f64> },
    }

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Whole {
        shapes: Vec<Shape>,
        map: BTreeMap<i64, (u64, bool, char)>,
    }

    #[test]
    fn it_reads_what_postbag_writes_at_each_special_length() {
        for len in [0, 1, DOUBLED_LEN].into_iter().chain(FULL_PIECE - 16..FULL_PIECE + 2) {
            let named = Shape::Named { text: "x".repeat(len), number: Some(-0.5) };
            let shapes = [vec![named, Shape::Pair(200, -3)], vec![Shape::Unit; len.saturating_sub(2)]].concat();
            let whole = Whole { shapes, map: [(i64::MIN, (u64::MAX, true, 'é'))].into() };
            let bytes = postbag::to_slim_vec(&whole).unwrap();
            assert_eq!(decode::<Whole>(&mut &bytes[..]).unwrap(), whole);
            assert!(decode::<Whole>(&mut &bytes[..bytes.len() - 1]).is_err());
        }
    }

    #[test]
    fn a_struct_may_have_grown_at_its_end() {
        #[derive(Debug, PartialEq, Serialize, Deserialize)]
        struct Earlier {
            kept: u32,
        }
        #[derive(Debug, PartialEq, Serialize, Deserialize)]
        struct Later {
            kept: u32,
            #[serde(default)]
            added: String,
        }
        let earlier = postbag::to_slim_vec(&(Earlier { kept: 7 }, 9)).unwrap();
        assert_eq!(decode::<(Later, i32)>(&mut &earlier[..]).unwrap(), (Later { kept: 7, added: String::new() }, 9));
        let later = postbag::to_slim_vec(&(Later { kept: 7, added: "new".into() }, 9)).unwrap();
        assert_eq!(decode::<(Earlier, i32)>(&mut &later[..]).unwrap(), (Earlier { kept: 7 }, 9));
    }
}
