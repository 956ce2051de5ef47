//! Arrow rows go through the same rules as a file's.

use std::sync::Arc;

use arrow_array::types::Int8Type;
use arrow_array::*;
use arrow_cast::display::array_value_to_string;
use arrow_schema::{ArrowError, DataType};
use fastload::{Control, ErrorKind, Load, Options, Report, Source, Spec};

fn batch(values: impl Array + 'static) -> RecordBatch {
    RecordBatch::try_from_iter([("The Value", Arc::new(values) as ArrayRef)]).unwrap()
}

fn source(batches: &[RecordBatch]) -> Source {
    Source::Arrow(Box::new(RecordBatchIterator::new(Vec::from(batches).into_iter().map(Ok), batches[0].schema())))
}

fn spec(keys: &str) -> Spec {
    Spec::from_toml(&format!("max_invalid_rows = 9\ncolumns = [{{ name = 'the_value', {keys} }}]")).unwrap()
}

fn read(load: Load) -> fastload::Result<(Vec<String>, Report)> {
    let (mut rows, mut shown) = (load.read()?, Vec::new());
    while let Some(batch) = rows.next_batch()? {
        let mut values = batch.column(0).clone();
        if let DataType::Timestamp(unit, Some(_)) = values.data_type() {
            values = make_array(
                values.to_data().into_builder().data_type(DataType::Timestamp(*unit, None)).build().unwrap(),
            );
        }
        let show = |row| if values.is_null(row) { "NULL".into() } else { array_value_to_string(&values, row).unwrap() };
        shown.extend((0..values.len()).map(show));
    }
    Ok((shown, rows.report()))
}

#[track_caller]
fn assert_reads(values: impl Array + 'static, keys: &str, valid: &[&str], invalid_lines: &[u64]) {
    let (shown, report) = read(Load::new(spec(keys)).source(source(&[batch(values)]))).unwrap();
    assert_eq!(shown, valid);
    assert_eq!(report.errors.iter().filter_map(|error| error.line).collect::<Vec<_>>(), invalid_lines);
}

#[test]
fn a_column_of_the_very_type_is_not_copied() {
    let rows = [batch(Int64Array::from(vec![1, 2]))];
    let read = fastload::read(&spec("type = 'bigint'"), source(&rows)).unwrap().next_batch().unwrap().unwrap();
    assert!(read.column(0).to_data().ptr_eq(&rows[0].column(0).to_data()));
}

#[test]
fn it_is_still_checked() {
    assert_reads(Int32Array::from(vec![Some(1), None]), "type = 'int', required = true", &["1"], &[2]);
    assert_reads(Int32Array::from(vec![None, Some(9)]), "type = 'int', default = 7, max = 8", &["7"], &[2]);
    assert_reads(
        StringArray::from(vec![Some("éé"), Some("abc"), Some(""), None]),
        "type = 'varchar(2)'",
        &["éé", "", "NULL"],
        &[2],
    );
    assert_reads(Date32Array::from(vec![0, 2_932_897, i32::MIN]), "type = 'date'", &["1970-01-01"], &[2, 3]);
    let decimals = Decimal128Array::from(vec![999, 1000]).with_precision_and_scale(3, 1).unwrap();
    assert_reads(decimals, "type = 'decimal(3,1)'", &["99.9"], &[2]);
}

#[test]
fn other_types_convert_exactly_or_their_row_is_invalid() {
    assert_reads(Int64Array::from(vec![1, 1 << 40]), "type = 'int'", &["1"], &[2]);
    assert_reads(Float64Array::from(vec![2.0, 2.5, f64::NAN]), "type = 'int'", &["2"], &[2, 3]);
    assert_reads(Float64Array::from(vec![19.99, 0.125]), "type = 'decimal(9,2)'", &["19.99"], &[2]);
    assert_reads(Float64Array::from(vec![0.125]), "type = 'decimal(9,2)', round = true", &["0.13"], &[]);
    assert_reads(StringViewArray::from(vec!["a", "NA"]), "type = 'text', null = 'NA'", &["a", "NULL"], &[]);
    assert_reads(LargeStringArray::from(vec!["(1,234.5)", "x"]), "type = 'double'", &["-1234.5"], &[2]);
    assert_reads(DictionaryArray::<Int8Type>::from_iter([Some("a"), None]), "type = 'text'", &["a", "NULL"], &[]);
    assert_reads(NullArray::new(1), "type = 'date'", &["NULL"], &[]);
}

#[test]
fn zones_and_nanoseconds_are_never_dropped() {
    let naive = || TimestampNanosecondArray::from(vec![1000, 1001]);
    assert_reads(naive(), "type = 'timestamp'", &["1970-01-01T00:00:00.000001"], &[2]);
    assert_reads(naive().with_timezone("Asia/Tokyo"), "type = 'timestamptz'", &["1970-01-01T00:00:00.000001"], &[2]);
    assert_reads(naive().with_timezone("Asia/Tokyo"), "type = 'timestamp'", &[], &[1, 2]);
    assert_reads(naive(), "type = 'timestamptz'", &[], &[1, 2]);
    assert_reads(naive(), "type = 'timestamptz', timezone = 'Asia/Tokyo'", &["1969-12-31T15:00:00.000001"], &[2]);
}

#[test]
fn a_date_order_is_settled_by_a_later_batch_or_refused() {
    let batches =
        ["01/02/2024", "03/04/2024", "13/02/2024", "02/13/2024"].map(|day| batch(StringArray::from(vec![day])));
    let read = |count: usize| read(Load::new(spec("type = 'date'")).source(source(&batches[..count])));
    assert_eq!(read(3).unwrap().0, ["2024-02-01", "2024-04-03", "2024-02-13"]);
    assert!([2, 4].into_iter().all(|count| read(count).is_err_and(|error| error.message().contains("`format`"))));
}

#[test]
fn lines_run_on_across_slices_and_batches() {
    let batches = [batch(Int32Array::from_iter_values(0..70_000)), batch(Int32Array::from(vec![-1]))];
    let report = fastload::check(&spec("type = 'int', min = 0, max = 69_998"), source(&batches)).unwrap();
    assert_eq!(report.errors.iter().map(|error| error.line).collect::<Vec<_>>(), [Some(70_000), Some(70_001)]);
    assert_eq!(fastload::count(source(&batches), None, &Control::default()).unwrap(), 70_001);
}

#[test]
fn rejects_load_as_they_were_typed() {
    let folder = tempfile::tempdir().unwrap();
    let rejects = folder.path().join("bad.csv");
    let first = Load::new(spec("type = 'double', decimal = ',', max = 1"))
        .source(source(&[batch(Float64Array::from(vec![1.234]))]));
    read(first.options(Options { rejects: Some(rejects.clone()), ..Options::default() })).unwrap();
    let second = Load::new(spec("type = 'double', decimal = ','")).source(rejects);
    assert_eq!(read(second.options(Options { mended: true, ..Options::default() })).unwrap().0, ["1.234"]);
}

#[test]
fn a_failing_producer_fails_the_read() {
    let rows = batch(Int32Array::from(vec![1]));
    let batches =
        RecordBatchIterator::new([Ok(rows.clone()), Err(ArrowError::ComputeError("lost".into()))], rows.schema());
    let error = fastload::check(&spec("type = 'int'"), Source::Arrow(Box::new(batches))).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Source);
}

#[test]
fn a_schema_gives_a_spec() {
    let rows = [batch(UInt64Array::from(vec![u64::MAX]))];
    let spec = Spec::from_arrow(&rows[0].schema()).unwrap();
    assert_eq!(read(Load::new(spec).source(source(&rows))).unwrap().0, [u64::MAX.to_string()]);
    let lists = batch(ListArray::from_iter_primitive::<Int8Type, _, _>([Some([Some(1)])]));
    assert!(Spec::from_arrow(&lists.schema()).unwrap_err().message().contains("`The Value`"));
}
