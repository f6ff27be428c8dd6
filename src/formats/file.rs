//! Reads one file, or one member of an archive, with the formats that it calls for.

use super::{FileSummary, Reading, Scan, Work, read_whole, router::LineRouter};
use crate::input::{ReadError, Source};

#[derive(Clone)]
pub struct FileReader {
    name: String,
    lines: Option<LineRouter>,
}

impl FileReader {
    pub fn new(name: &str, reading: Reading, work: Work) -> Self {
        Self { name: name.into(), lines: (reading == Reading::Lines).then(|| LineRouter::new(work)) }
    }

    pub fn wants_scans(&self) -> bool {
        self.lines.is_some()
    }

    /// Takes the scan of the next chunk.
    pub fn push(&mut self, scan: &Scan) {
        self.lines.iter_mut().for_each(|lines| lines.push(scan));
    }

    /// The summary as it would be if the file ended here. More may still be pushed.
    pub fn summary_so_far(&self, text: &dyn Source) -> FileSummary {
        self.clone().finish(text, None)
    }

    /// `failure` is why `text` is not all of the file.
    pub fn finish(self, text: &dyn Source, failure: Option<ReadError>) -> FileSummary {
        let Some(lines) = self.lines else { return read_whole(self.name, text, failure) };
        let mut summary = FileSummary::named(self.name);
        lines.finish(text, &mut summary);
        summary.conclude(text, failure)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LOG: &str = "\
        V0105 10:00:00.000000 7 a.py:1] {\"dynamo_start\": {}, \"frame_id\": 0, \"frame_compile_id\": 0}\n\
        a:7:7 [0] NCCL INFO comm 0x1 rank 0 nranks 2 cudaDev 0 busId a000 commId 0x2 - Init START\n\
        V0105 10:00:01.000000 7 a.py:1] {\"dynamo_start\": {}, \"frame_id\": 1, \"frame_compile_id\": 0}\n\
        a:7:7 [0] init.cc:1 NCCL WARN no route\n";

    fn reader_of(text: &str) -> FileReader {
        let mut reader = FileReader::new("a.log", Reading::Lines, Work::IndexAndCheck);
        reader.push(&Scan::of(text.as_bytes(), Work::IndexAndCheck));
        reader
    }

    fn packed(summary: &FileSummary) -> Vec<u8> {
        postbag::to_slim_vec(summary).unwrap()
    }

    #[test]
    fn a_summary_grows_with_its_file() {
        let (start, rest) = LOG.split_at(LOG.find("V0105 10:00:01").unwrap());
        let mut reader = reader_of(start);
        assert_eq!(reader.summary_so_far(&Vec::from(start)).traces[0].compiles.len(), 1);
        reader.push(&Scan::of(rest.as_bytes(), Work::IndexAndCheck));
        assert_eq!(
            packed(&reader.finish(&Vec::from(LOG), None)),
            packed(&reader_of(LOG).finish(&Vec::from(LOG), None))
        );
    }

    #[test]
    fn a_summary_comes_back_from_its_bytes() {
        let bytes = packed(&reader_of(LOG).finish(&Vec::from(LOG), None));
        let summary: FileSummary = crate::formats::digest::slim::decode(&mut &bytes[..]).unwrap();
        assert_eq!(summary.input.format().as_deref(), Some("torch-trace+nccl"));
        assert_eq!(summary.traces[0].compiles.len(), 2);
        assert_eq!(crate::formats::nccl::NcclSummary::job(vec![("", &summary.nccl.unwrap())]).entries.len(), 1);
    }
}
