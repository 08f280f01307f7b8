//! NumPy's .npy files, of any real type and either memory order.

use npyz::half::f16;
use npyz::{DType, NpyFile, Order, TypeChar};
use planish_base::Diagnostic;
use planish_base::npy::check_header;

use super::{Array, axes};

pub fn read(bytes: &[u8]) -> Result<Array, Diagnostic> {
    check_header(bytes).map_err(damaged)?;
    let file = NpyFile::new(bytes).map_err(damaged)?;
    let shape: Vec<usize> = file.shape().iter().map(|&length| length as usize).collect();
    axes(&shape)?;
    let order = file.order();
    let stored = numbers(file)?;
    let mut values = Vec::new();
    for index in 0..stored.len() {
        let place = coordinates(index, &shape);
        let value = match order {
            Order::C => stored[index],
            Order::Fortran => {
                stored[place.iter().zip(&shape).rev().fold(0, |at, (i, length)| at * length + i)]
            }
        };
        if !value.is_finite() {
            return Err(Diagnostic::error(format!("the weight at index {place:?} is {value}"))
                .remedy("replace it with a finite number, such as 0"));
        }
        values.push((value, None));
    }
    Ok(Array { shape, values })
}

fn coordinates(mut index: usize, shape: &[usize]) -> Vec<usize> {
    let mut place = vec![0; shape.len()];
    for (coordinate, length) in place.iter_mut().zip(shape).rev() {
        (*coordinate, index) = (index % length, index / length);
    }
    place
}

fn numbers(file: NpyFile<&[u8]>) -> Result<Vec<f64>, Diagnostic> {
    fn all<T: npyz::Deserialize>(
        file: NpyFile<&[u8]>,
        widen: fn(T) -> f64,
    ) -> Result<Vec<f64>, Diagnostic> {
        file.data().map_err(damaged)?.map(|item| item.map(widen).map_err(damaged)).collect()
    }
    let DType::Plain(kind) = file.dtype() else { return Err(damaged("it holds records")) };
    match (kind.type_char(), kind.size_field()) {
        (TypeChar::Float, 2) => all(file, f16::to_f64),
        (TypeChar::Float, 4) => all::<f32>(file, f64::from),
        (TypeChar::Float, 8) => all::<f64>(file, f64::from),
        (TypeChar::Int, 1) => all::<i8>(file, f64::from),
        (TypeChar::Int, 2) => all::<i16>(file, f64::from),
        (TypeChar::Int, 4) => all::<i32>(file, f64::from),
        (TypeChar::Int, 8) => all(file, |whole: i64| whole as f64),
        (TypeChar::Uint, 1) => all::<u8>(file, f64::from),
        (TypeChar::Uint, 2) => all::<u16>(file, f64::from),
        (TypeChar::Uint, 4) => all::<u32>(file, f64::from),
        (TypeChar::Uint, 8) => all(file, |whole: u64| whole as f64),
        (TypeChar::Bool, _) => all::<bool>(file, f64::from),
        _ => Err(damaged(format!("its type, {kind}, is not a real number"))),
    }
}

fn damaged(cause: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(format!("cannot read the array: {cause}"))
        .remedy("save it again with numpy.save(path, weights.astype(float))")
}
