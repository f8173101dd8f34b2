use std::io::Write;
use std::ops::ControlFlow;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::write::ZlibEncoder;

use super::*;
use crate::formats::Points;

type Decoded = Vec<(String, Result<Points, String>)>;

fn scans(text: &str) -> Result<Decoded, Refusal> {
    let mut scans = Vec::new();
    read(&mut text.as_bytes(), &mut |entry, scan| {
        scans.push((entry.id, scan.decode()));
        ControlFlow::Continue(())
    })?;
    Ok(scans)
}

fn zlib(bytes: &[u8]) -> String {
    let mut encoder = ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    STANDARD.encode(encoder.finish().unwrap())
}

fn two_points() -> Result<Points, String> {
    Ok(Points::new(vec![2000.5, 3000.0], vec![7.0, 9.0]))
}

fn mzml() -> String {
    let mz = zlib([2000.5, 3000.0].map(f64::to_le_bytes).as_flattened());
    let counts = STANDARD.encode([7, 9].map(i32::to_le_bytes).as_flattened());
    let arrays = format!(
        r#"<binaryDataArray><referenceableParamGroupRef ref="mz"/><binary>{mz}</binary></binaryDataArray>
        <binaryDataArray><cvParam accession="MS:1000517"/><binary>!</binary></binaryDataArray>
        <binaryDataArray><cvParam accession="MS:1000515"/><cvParam accession="MS:1000519"/>
        <binary>
        {counts}</binary></binaryDataArray>"#
    );
    format!(
        r#"<?xml version="1.0"?><indexedmzML><mzML><referenceableParamGroup id="mz">
        <cvParam accession="MS:1000514"/><cvParam accession="MS:1000523"/>
        <cvParam accession="MS:1000574" name="zlib compression"/></referenceableParamGroup>
        <spectrum id="A1 &amp; co" defaultArrayLength="2">{arrays}</spectrum>
        <spectrum id="fragments"><cvParam accession="MS:1000511" value="2"/>{arrays}</spectrum>
        <spectrum id="007" defaultArrayLength="0"/>
        <chromatogram>{arrays}</chromatogram></mzML></indexedmzML>"#
    )
}

#[test]
fn mzml_resolves_groups_and_keeps_ids_as_text() {
    let expected = vec![
        ("A1 & co".into(), two_points()),
        ("007".into(), Ok(Points::default())),
    ];
    assert_eq!(scans(&mzml()), Ok(expected));
}

#[test]
fn a_bad_array_spoils_only_its_spectrum() {
    for (from, to, expected) in [
        (
            r#"Length="2""#,
            r#"Length="99999999999""#,
            "for 99999999999 points",
        ),
        (
            r#"1000574" name="zlib"#,
            r#"1002312" name="MS-Numpress"#,
            "MS-Numpress",
        ),
        ("MS:1000515", "MS:1000786", "no intensity array"),
    ] {
        let scans = scans(&mzml().replace(from, to)).unwrap();
        assert!(
            scans[0].1.as_ref().unwrap_err().contains(expected),
            "{scans:?}"
        );
        assert!(scans[1].1.is_ok());
    }
}

#[test]
fn mzxml_reads_both_precisions_and_passes_over_nested_fragments() {
    let singles = STANDARD.encode(
        [2000.5, 7.0, 3000.0, 9.0]
            .map(f32::to_be_bytes)
            .as_flattened(),
    );
    let doubles = zlib(
        [2000.5, 7.0, 3000.0, 9.0]
            .map(f64::to_be_bytes)
            .as_flattened(),
    );
    let text = format!(
        r#"<mzXML><msRun><scan num="1"><peaks precision="32" pairOrder="m/z-int">{singles}</peaks>
        <scan num="2" msLevel="2"><peaks>{singles}</peaks></scan></scan>
        <scan num="3" peaksCount="2"><peaks precision="64" compressionType="zlib"
        contentType="m/z-int">{doubles}</peaks></scan>
        <scan num="4" peaksCount="0"><peaks/></scan></msRun></mzXML>"#
    );
    let expected = [
        ("1", two_points()),
        ("3", two_points()),
        ("4", Ok(Points::default())),
    ];
    assert_eq!(
        scans(&text),
        Ok(expected.map(|(id, points)| (id.into(), points)).into())
    );
}

#[test]
fn cut_deep_and_swollen_files_are_refused() {
    let whole = mzml();
    let cut = &whole[..whole.find("<chromatogram").unwrap()];
    let deep = format!("<mzML>{}", "<a>".repeat(100_000));
    for (text, expected) in [(cut, "ends early"), (&deep, "deeper than the limit")] {
        let refusal = scans(text);
        assert!(matches!(&refusal, Err(Refusal::Damaged(why)) if why.contains(expected)));
    }
    let bomb = zlib(&vec![0; 16 * crate::limits::POINTS + 8]);
    let text =
        format!(r#"<mzXML><scan><peaks compressionType="zlib">{bomb}</peaks></scan></mzXML>"#);
    assert!(
        scans(&text).unwrap()[0]
            .1
            .as_ref()
            .unwrap_err()
            .contains("limit")
    );
}
