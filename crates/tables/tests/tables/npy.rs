use std::io::Cursor;

use ferulic_tables::{NpyReader, NpyWriter, Result};
use proptest::prelude::*;

use crate::{assert_refused, gzip, seeded};

fn npy(element: &str, fortran: bool, shape: &str, data: &[u8]) -> Vec<u8> {
    let order = if fortran { "True" } else { "False" };
    let header =
        format!("{{'descr': '{element}', 'fortran_order': {order}, 'shape': ({shape}), }}\n");
    [
        b"\x93NUMPY\x01\x00",
        &(header.len() as u16).to_le_bytes()[..],
        header.as_bytes(),
        data,
    ]
    .concat()
}

fn values(mut reader: NpyReader, block: usize) -> Result<Vec<f64>> {
    let mut values = Vec::new();
    while let Some(rows) = reader.read_rows::<f64>(block)? {
        values.extend(rows);
    }
    Ok(values)
}

fn read(bytes: &[u8]) -> Result<Vec<f64>> {
    values(NpyReader::new(bytes, "a.npy")?, 2)
}

#[test]
fn every_type_of_number_is_read() {
    macro_rules! check {
        ($($element:literal: $value:expr),*) => {$(
            let little = npy(concat!("<", $element), false, "1,", &$value.to_le_bytes());
            let big = npy(concat!(">", $element), false, "1,", &$value.to_be_bytes());
            assert_eq!([read(&little).unwrap(), read(&big).unwrap()], [[$value as f64]; 2]);
        )*};
    }
    check!("f4": -0.1f32, "f8": 0.1f64, "i1": -3i8, "i2": -300i16, "i4": -70_000i32, "i8": -5_000_000_000i64);
    check!("b1": 1u8, "u1": 200u8, "u2": 60_000u16, "u4": 4_000_000_000u32, "u8": 5_000_000_000u64);
}

#[test]
fn what_is_no_array_of_numbers_is_refused() {
    assert_refused(read(b"1,2,3\n4,5,6\n7,8,9\n"), "not a .npy file");
    assert_refused(
        read(&npy("|O", false, "1,", b"pickle")),
        "save it as float32",
    );
    assert_refused(read(&npy("<c8", false, "1,", &[0; 8])), "type <c8");
    assert_refused(
        read(&npy("<f4", false, "1,1,1,1", &[0; 4])),
        "one to three dimensions",
    );
    assert_refused(read(b"\x93NUMPY\x02\x00\xff\xff\xff\xff"), "damaged");
    assert_refused(
        read(&npy("<f4", false, "4294967296, 4294967296", &[])),
        "damaged",
    );
    for fortran in [false, true] {
        assert_refused(
            read(&npy("<f4", fortran, "100000, 100000000000", &[0; 64])),
            "too short",
        );
    }
}

#[test]
fn written_rows_read_back() {
    let mut writer = NpyWriter::new(Cursor::new(Vec::new()), 2).unwrap();
    writer.write_rows(&[1.0, 2.5, -3.0, 4.0]).unwrap();
    assert!(writer.write_rows(&[9.0]).is_err());
    writer.write_rows(&[5.0, 6.0]).unwrap();
    let bytes = writer.finish().unwrap().into_inner();
    let mut reader = NpyReader::new(&bytes[..], "a.npy").unwrap();
    assert_eq!(reader.shape(), [3, 2]);
    reader.seek_row(1).unwrap();
    assert_refused(reader.seek_row(0), "out of order");
    assert_eq!(values(reader, 1).unwrap(), [-3.0, 4.0, 5.0, 6.0]);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn either_order_gives_the_same_rows(m in 1..4usize, n in 1..6usize, k in 1..5usize, block in 1..8usize, fortran: bool) {
        let mut data = vec![0; m * n * k];
        for number in 0..data.len() {
            let (i, j, l) = (number / (n * k), number / k % n, number % k);
            data[if fortran { i + m * (j + n * l) } else { number }] = number as u8;
        }
        let shape = if m == 1 { format!("{n}, {k}") } else { format!("{m}, {n}, {k}") };
        let bytes = npy("|u1", fortran, &shape, &data);
        let expected: Vec<f64> = (0..data.len()).map(|number| number as f64).collect();
        let file = tempfile::NamedTempFile::new().unwrap();
        for stored in [gzip(&bytes), bytes] {
            std::fs::write(&file, stored).unwrap();
            prop_assert_eq!(&values(NpyReader::open(&file).unwrap(), block).unwrap(), &expected);
        }
    }

    #[test]
    fn a_changed_header_never_yields_more_than_the_file_holds(at in 0..70usize, byte: u8) {
        let mut bytes = npy("<f4", true, "2, 3", &[0; 24]);
        bytes[at] = byte;
        match read(&bytes) {
            Ok(values) => prop_assert!(values.len() <= bytes.len()),
            Err(error) => prop_assert!(error.to_string().contains("a.npy")),
        }
    }
}
