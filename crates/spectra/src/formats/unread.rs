//! Formats that users have and Ferulic does not read, so that each is refused by its name.

struct Format {
    /// With the remedy.
    description: &'static str,
    /// In lower case.
    extensions: &'static [&'static str],
    /// How its content may start.
    magic: &'static [&'static [u8]],
}

pub(crate) const IMZML: &str =
    "imzML, whose points lie in an .ibd file, is not read; convert it to mzML";
pub(crate) const BRUKER_D: &str =
    "Bruker .d folders, as from a timsTOF, are not read; convert them to mzML";

#[rustfmt::skip]
const FORMATS: [Format; 21] = [
    Format { description: IMZML, extensions: &["imzml", "ibd"], magic: &[] },
    Format { description: BRUKER_D, extensions: &["tsf", "tsf_bin", "tdf", "tdf_bin", "baf", "yep"], magic: &[] },
    Format { description: "Biotyper's .btmsp libraries are not read; give the spectra that they were made from", extensions: &["btmsp"], magic: &[] },
    Format { description: "netCDF (ANDI) is not read; convert it to mzML", extensions: &["cdf", "nc", "netcdf"], magic: &[b"CDF\x01", b"CDF\x02", b"CDF\x05"] },
    Format { description: "mzData is not read; convert it to mzML", extensions: &["mzdata"], magic: &[] },
    Format { description: "mMass's .msd is not read; export it as text", extensions: &["msd"], magic: &[] },
    Format { description: "Thermo's .raw is not read; convert it to mzML", extensions: &[], magic: &[b"\x01\xa1F\0i\0n\0n\0"] },
    Format { description: "Sciex's .wiff and .t2d are not read; convert them to mzML", extensions: &["wiff", "wiff2", "t2d"], magic: &[] },
    Format { description: "bzip2 (.bz2) is not read; unpack it, or pack it with gzip or zip", extensions: &["bz2", "tbz", "tbz2"], magic: &[b"BZh91AY&SY"] },
    Format { description: "xz is not read; unpack it, or pack it with gzip or zip", extensions: &["xz", "txz"], magic: &[b"\xfd7zXZ\0"] },
    Format { description: "Zstandard (.zst) is not read; unpack it, or pack it with gzip or zip", extensions: &["zst", "tzst"], magic: &[b"\x28\xb5\x2f\xfd"] },
    Format { description: "7-Zip (.7z) is not read; unpack it, or pack it as a zip", extensions: &["7z"], magic: &[b"7z\xbc\xaf\x27\x1c"] },
    Format { description: "RAR is not read; unpack it, or pack it as a zip", extensions: &["rar"], magic: &[b"Rar!\x1a\x07"] },
    Format { description: "NumPy's .npz is not read; save the array of features with numpy.save, as .npy", extensions: &["npz"], magic: &[] },
    Format { description: "HDF5 (.h5, mz5, mzMLb) is not read; convert spectra to mzML, or save features as .npy or CSV", extensions: &["h5", "hdf5", "h5ad", "h5torch", "mz5", "mzmlb"], magic: &[b"\x89HDF\r\n"] },
    Format { description: "Parquet is not read; save the table as CSV or .npy", extensions: &["parquet"], magic: &[b"PAR1\x15"] },
    Format { description: "Arrow (Feather) is not read; save the table as CSV or .npy", extensions: &["feather", "arrow"], magic: &[b"ARROW1\0"] },
    Format { description: "R's .rds and .RData are not read; export spectra as mzML, or features as CSV", extensions: &["rds", "rdata", "rda"], magic: &[b"RDX2\n", b"RDX3\n", b"X\n\0\0\0"] },
    Format { description: "MATLAB's .mat is not read; save the features as CSV", extensions: &[], magic: &[b"MATLAB 5.0 MAT", b"MATLAB 7.3 MAT"] },
    Format { description: "Python's pickles are not read; save the features as .npy or CSV", extensions: &["pickle"], magic: &[b"\x80\x04\x95", b"\x80\x05\x95"] },
    Format { description: "SQLite databases are not read; export the spectra as mzML", extensions: &["sqlite"], magic: &[b"SQLite format 3\0"] },
];

/// The format that an extension in lower case stands for.
pub(crate) fn by_extension(extension: &str) -> Option<&'static str> {
    let format = FORMATS
        .iter()
        .find(|format| format.extensions.contains(&extension));
    Some(format?.description)
}

/// The format of a file that starts with these bytes.
pub(crate) fn by_content(head: &[u8]) -> Option<&'static str> {
    let starts = |format: &&Format| format.magic.iter().any(|magic| head.starts_with(magic));
    Some(FORMATS.iter().find(starts)?.description)
}
