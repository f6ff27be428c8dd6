//! The signatures in the files that are open, read when first asked for.

use super::Logs;
use crate::{
    api::Answer,
    formats::signatures::Signatures,
    input::{decode, limits},
};

impl Logs {
    pub fn signatures(&self) -> Answer<&Signatures> {
        if let Some(known) = self.signatures.get() {
            return Ok(known);
        }
        let inputs = self.inputs.iter().enumerate().filter(|(_, input)| input.has_signatures());
        let files = inputs
            .map(|(index, input)| Ok((&*input.name, decode(&self.read(index, 0, limits::DOCUMENT_BYTES)?).into())));
        let files = files.collect::<Answer<_>>()?;
        Ok(self.signatures.get_or_init(|| Signatures::of(files)))
    }
}
