//! The `filter` section: each output register with its kernel.

use planish_base::Diagnostic;

use super::json::{Node, Value};
use super::keys::{self, Section};
use crate::Tap;
use crate::registers::Named;
use crate::request::{Draft, Weight, check_size, ragged_row};

const EXAMPLE: &str = "write \"filter\": {\"A\": [[1, 2, 1], [2, 4, 2], [1, 2, 1]]}";

pub fn read(root: &Node, draft: &mut Draft) -> Result<(), Diagnostic> {
    let filter =
        root.get("filter").ok_or_else(|| root.fault("there is no `filter`").remedy(EXAMPLE))?;
    let members = filter.members().map_err(|fault| fault.remedy(EXAMPLE))?;
    if members.is_empty() {
        return Err(filter.fault("the filter has no kernel").remedy(EXAMPLE));
    }
    let mut outputs = Vec::new();
    for (register, kernel) in members {
        outputs.push(Named { name: register.text()?.to_owned(), span: Some(register.span) });
        draft.kernels.push(read_kernel(kernel, &mut draft.warnings)?);
    }
    draft.outputs = Some(outputs);
    Ok(())
}

fn read_kernel(kernel: &Node, warnings: &mut Vec<Diagnostic>) -> Result<Vec<Weight>, Diagnostic> {
    if !matches!(kernel.value, Value::Object(_)) {
        return read_array(kernel, 1.0);
    }
    keys::check(kernel, Section::Kernel, warnings)?;
    let array = kernel.get("array").ok_or_else(|| {
        kernel.fault("this kernel has no `array`").remedy("add \"array\": [[1, 2], [3, 4]]")
    })?;
    let scale = kernel.get("scale").map_or(Ok(1.0), Node::number)?;
    let depth = kernel.get("depth").map_or(Ok(0.0), |depth| depth.within(-1000.0, 1000.0))?;
    read_array(array, scale * depth.exp2())
}

fn read_array(array: &Node, scale: f64) -> Result<Vec<Weight>, Diagnostic> {
    let as_rows = |fault: Diagnostic| fault.remedy("write a kernel as a list of rows: [[1, 2, 1]]");
    let rows = array.items().map_err(as_rows)?;
    let columns = rows.first().map_or(Ok(0), |row| row.items().map(<[_]>::len)).map_err(as_rows)?;
    check_size(rows.len(), columns).map_err(|fault| array.place(fault))?;
    let mut weights = Vec::new();
    for (i, row) in rows.iter().enumerate() {
        let cells = row.items().map_err(as_rows)?;
        if cells.len() != columns {
            return Err(row.place(ragged_row(i, cells.len(), columns)));
        }
        for (j, cell) in cells.iter().enumerate() {
            let channels = match &cell.value {
                Value::List(channels) => channels.as_slice(),
                _ => std::slice::from_ref(cell),
            };
            for (channel, weight) in channels.iter().enumerate() {
                let tap = Tap::of_cell(channel, (i, j), (rows.len(), columns));
                let value = weight.number()? * scale;
                weights.push(Weight { tap, value, span: Some(weight.span) });
            }
        }
    }
    Ok(weights)
}
