//! A column's values as bytes that are equal exactly when the values are.

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Float64Type};
use arrow_buffer::{Buffer, OffsetBuffer};
use arrow_schema::DataType;

pub(super) enum Cells {
    /// Little-endian numbers, or UUIDs.
    Fixed {
        bytes: Buffer,
        width: usize,
    },
    Variable {
        bytes: Buffer,
        offsets: OffsetBuffer<i32>,
    },
}

impl Cells {
    pub fn new(array: &dyn Array) -> Self {
        let fixed = |bytes, width| Self::Fixed { bytes, width };
        let variable = |bytes: &Buffer, offsets: &OffsetBuffer<i32>| Self::Variable {
            bytes: bytes.clone(),
            offsets: offsets.clone(),
        };
        // Adding zero turns -0 into 0.
        let one_spelling = |float: f64| if float.is_nan() { f64::NAN } else { float + 0.0 };
        match array.data_type() {
            DataType::Utf8 => variable(array.as_string::<i32>().values(), array.as_string().offsets()),
            DataType::Binary => variable(array.as_binary::<i32>().values(), array.as_binary().offsets()),
            DataType::FixedSizeBinary(_) => fixed(array.as_fixed_size_binary().values().clone(), 16),
            DataType::Boolean => fixed(array.as_boolean().values().iter().map(u8::from).collect(), 1),
            DataType::Float32 => {
                let floats = array.as_primitive::<Float32Type>().values();
                fixed(floats.iter().map(|&float| one_spelling(float.into())).collect(), 8)
            }
            DataType::Float64 => {
                let floats = array.as_primitive::<Float64Type>().values();
                fixed(floats.iter().map(|&float| one_spelling(float)).collect(), 8)
            }
            other => {
                let width = other.primitive_width().expect("every other column type is primitive");
                let data = array.to_data();
                fixed(data.buffers()[0].slice(data.offset() * width), width)
            }
        }
    }

    #[inline]
    pub fn get(&self, row: usize) -> &[u8] {
        match self {
            Self::Fixed { bytes, width } => &bytes[row * width..][..*width],
            Self::Variable { bytes, offsets } => &bytes[offsets[row] as usize..offsets[row + 1] as usize],
        }
    }
}
