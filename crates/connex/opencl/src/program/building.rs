//! Building, compiling and linking. Each is done when its call returns.

use std::sync::Arc;

use opencl_sys::*;
use planish_base::Diagnostic;
use planish_connex_clc as clc;

use super::binary::{Binary, Module, Stage};
use super::{Program, options};
use crate::ffi::{Handle, In, Notify, Out, Text, UserData, created, status};
use crate::objects::{Named, find, hand_out, register};
use crate::{Checked, device, lock, require};

/// A binary, with its kernels if it is executable.
pub(super) type Built = (Binary, Option<Vec<clc::Kernel>>);

/// What all three calls are given.
struct Order {
    options: String,
    notify: Notify,
    user_data: UserData,
}

impl Order {
    fn new(
        count: cl_uint,
        devices: In<Handle>,
        options: Text,
        notify: Notify,
        user_data: UserData,
    ) -> Checked<Self> {
        let devices = devices.list(count, CL_INVALID_VALUE)?;
        require(notify.is_some() || user_data.is_null(), CL_INVALID_VALUE)?;
        device::check_all(&devices)?;
        Ok(Self { options: options.string().unwrap_or_default(), notify, user_data })
    }

    /// Runs `make` on the options, and keeps its result or its error in `program`.
    fn fulfil(
        self,
        program: &Named<Program>,
        make: impl FnOnce(&str) -> Result<Built, (Diagnostic, cl_int)>,
    ) -> Checked {
        let is_in_use =
            lock(&program.state).kernels.as_ref().is_some_and(|it| Arc::strong_count(it) > 1);
        require(!is_in_use, CL_INVALID_OPERATION)?;
        let made = make(&self.options);
        let mut state = lock(&program.state);
        state.options = self.options;
        let result = match made {
            Ok((binary, kernels)) => {
                (state.status, state.log) = (CL_BUILD_SUCCESS, String::new());
                (state.binary, state.kernels) = (Some(binary), kernels.map(Arc::from));
                Ok(())
            }
            Err((error, code)) => {
                (state.status, state.log, state.kernels) =
                    (CL_BUILD_ERROR, format!("{error}\n"), None);
                state.binary.take_if(|_| program.source.is_some());
                Err(code)
            }
        };
        drop(state);
        self.notify.inspect(|notify| notify(program.handle, self.user_data));
        result
    }
}

pub(super) fn executable(
    modules: Vec<Module>,
    units: Option<Vec<clc::Unit>>,
) -> Result<Built, Diagnostic> {
    let units = units.map_or_else(|| modules.iter().map(Module::compile_again).collect(), Ok)?;
    Ok((Binary::new(Stage::Executable, modules), Some(clc::link(units)?)))
}

pub extern "C" fn build(
    program: Handle,
    count: cl_uint,
    devices: In<Handle>,
    options: Text,
    notify: Notify,
    user_data: UserData,
) -> cl_int {
    status(|| {
        let program = find::<Program>(program)?;
        let (order, binary) = (
            Order::new(count, devices, options, notify, user_data)?,
            lock(&program.state).binary.clone(),
        );
        require(program.source.is_some() || binary.is_some(), CL_INVALID_OPERATION)?;
        order.fulfil(&program, |text| {
            let options =
                options::for_compiler(text).map_err(|error| (error, CL_INVALID_BUILD_OPTIONS))?;
            let built = match &program.source {
                Some(source) => Module::compile(source, options)
                    .and_then(|(module, unit)| executable(vec![module], Some(vec![unit]))),
                None => executable(binary.map(|it| it.modules).unwrap_or_default(), None),
            };
            built.map_err(|error| (error, CL_BUILD_PROGRAM_FAILURE))
        })
    })
}

pub extern "C" fn compile(
    program: Handle,
    count: cl_uint,
    devices: In<Handle>,
    options: Text,
    header_count: cl_uint,
    headers: In<Handle>,
    header_names: In<Text>,
    notify: Notify,
    user_data: UserData,
) -> cl_int {
    status(|| {
        let (program, order) =
            (find::<Program>(program)?, Order::new(count, devices, options, notify, user_data)?);
        let header = |(name, header): (Text, Handle)| {
            let text = find::<Program>(header)?.source.clone().ok_or(CL_INVALID_OPERATION)?;
            Ok((
                name.string().ok_or(CL_INVALID_VALUE)?,
                String::from_utf8_lossy(&text).into_owned(),
            ))
        };
        let pairs = header_names
            .list(header_count, CL_INVALID_VALUE)?
            .into_iter()
            .zip(headers.list(header_count, CL_INVALID_VALUE)?);
        let headers = pairs.map(header).collect::<Checked<_>>()?;
        let source = program.source.as_ref().ok_or(CL_INVALID_OPERATION)?;
        order.fulfil(&program, |text| {
            let options = options::for_compiler(text)
                .map_err(|error| (error, CL_INVALID_COMPILER_OPTIONS))?;
            let compiled = Module::compile(source, clc::BuildOptions { headers, ..options });
            let (module, _) = compiled.map_err(|error| (error, CL_COMPILE_PROGRAM_FAILURE))?;
            Ok((Binary::new(Stage::Object, vec![module]), None))
        })
    })
}

/// A link that fails still gives a program, for the sake of its log.
pub extern "C" fn link(
    context: Handle,
    count: cl_uint,
    devices: In<Handle>,
    options: Text,
    input_count: cl_uint,
    inputs: In<Handle>,
    notify: Notify,
    user_data: UserData,
    code: Out<cl_int>,
) -> Handle {
    let mut linked = Handle::default();
    created(code, || {
        let (context, order) =
            (find(context)?, Order::new(count, devices, options, notify, user_data)?);
        require(input_count > 0, CL_INVALID_VALUE)?;
        let mut modules = Vec::new();
        for input in inputs.list(input_count, CL_INVALID_VALUE)? {
            let binary = lock(&find::<Program>(input)?.state).binary.clone();
            modules.extend(
                binary
                    .filter(|it| it.stage != Stage::Executable)
                    .ok_or(CL_INVALID_OPERATION)?
                    .modules,
            );
        }
        let is_library =
            options::for_linker(&order.options).map_err(|_| CL_INVALID_LINKER_OPTIONS)?;
        let program = register(Program::new(context, None, None));
        linked = hand_out(&program);
        order.fulfil(&program, |_| match is_library {
            true => Ok((Binary::new(Stage::Library, modules), None)),
            false => executable(modules, None).map_err(|error| (error, CL_LINK_PROGRAM_FAILURE)),
        })
    });
    linked
}
