//! Programs: creating them, and what can be asked of them.

mod binary;
mod building;
mod options;

use std::sync::{Arc, Mutex};

use opencl_sys::*;
use planish_connex_clc as clc;

use crate::context::Context;
use crate::device::{self, DEVICE};
use crate::ffi::{Handle, In, Info, Out, Text, answer, created};
use crate::objects::{Object, Shared, find, publish, reference_count};
use crate::{Checked, lock, require};
use binary::{Binary, Stage};
pub use building::{build, compile, link};

pub struct Program {
    pub context: Shared<Context>,
    source: Option<Vec<u8>>,
    state: Mutex<State>,
}

struct State {
    status: cl_build_status,
    options: String,
    log: String,
    binary: Option<Binary>,
    /// Each kernel object holds these too.
    kernels: Option<Arc<[clc::Kernel]>>,
}

impl Object for Program {
    const INVALID: cl_int = CL_INVALID_PROGRAM;
}

impl Program {
    fn new(context: Shared<Context>, source: Option<Vec<u8>>, binary: Option<Binary>) -> Self {
        let state = State {
            status: CL_BUILD_NONE,
            options: String::new(),
            log: String::new(),
            binary,
            kernels: None,
        };
        Self { context, source, state: Mutex::new(state) }
    }

    pub fn kernels(&self) -> Checked<Arc<[clc::Kernel]>> {
        lock(&self.state).kernels.clone().ok_or(CL_INVALID_PROGRAM_EXECUTABLE)
    }

    fn binary_bytes(&self) -> Vec<u8> {
        lock(&self.state).binary.as_ref().map(Binary::encode).unwrap_or_default()
    }
}

pub extern "C" fn create_with_source(
    context: Handle,
    count: cl_uint,
    strings: In<Text>,
    lengths: In<usize>,
    code: Out<cl_int>,
) -> Handle {
    created(code, || {
        let (context, lengths, mut source) =
            (find(context)?, lengths.read(count as usize), Vec::new());
        require(count > 0, CL_INVALID_VALUE)?;
        for (at, string) in strings.list(count, CL_INVALID_VALUE)?.into_iter().enumerate() {
            require(!string.is_null(), CL_INVALID_VALUE)?;
            let bytes = match lengths.get(at) {
                None | Some(0) => string.bytes().unwrap_or_default(),
                Some(&length) => string.read(length),
            };
            // A length often counts the final zero.
            source.extend(bytes.into_iter().take_while(|&byte| byte != 0));
        }
        Ok(publish(Program::new(context, Some(source), None)))
    })
}

pub extern "C" fn create_with_binary(
    context: Handle,
    count: cl_uint,
    devices: In<Handle>,
    lengths: In<usize>,
    binaries: In<In<u8>>,
    statuses: Out<cl_int>,
    code: Out<cl_int>,
) -> Handle {
    created(code, || {
        let context = find(context)?;
        require(count > 0, CL_INVALID_VALUE)?;
        device::check_all(&devices.list(count, CL_INVALID_VALUE)?)?;
        let given = binaries
            .list(count, CL_INVALID_VALUE)?
            .into_iter()
            .zip(lengths.list(count, CL_INVALID_VALUE)?);
        let decode = |(bytes, length): (In<u8>, usize)| {
            require(!bytes.is_null() && length > 0, CL_INVALID_VALUE)?;
            Binary::decode(&bytes.read(length)).ok_or(CL_INVALID_BINARY)
        };
        let decoded: Vec<Checked<Binary>> = given.map(decode).collect();
        statuses.set_all(
            &decoded
                .iter()
                .map(|it| it.as_ref().err().copied().unwrap_or(CL_SUCCESS))
                .collect::<Vec<_>>(),
        );
        let binary = decoded.into_iter().collect::<Checked<Vec<_>>>()?.pop();
        // Many programs take an executable as ready, and never build it.
        let modules =
            binary.as_ref().filter(|it| it.stage == Stage::Executable).map(|it| it.modules.clone());
        let built = modules
            .map(|it| building::executable(it, None))
            .transpose()
            .map_err(|_| CL_INVALID_BINARY)?;
        let program = Program::new(context, None, binary);
        lock(&program.state).kernels = built.and_then(|(_, kernels)| kernels).map(Arc::from);
        Ok(publish(program))
    })
}

/// There are none.
pub extern "C" fn create_with_built_in_kernels(
    context: Handle,
    count: cl_uint,
    devices: In<Handle>,
    _: Text,
    code: Out<cl_int>,
) -> Handle {
    created(code, || {
        find::<Context>(context)?;
        device::check_all(&devices.list(count, CL_INVALID_VALUE)?).and(Err(CL_INVALID_VALUE))
    })
}

pub extern "C" fn get_info(
    handle: Handle,
    name: cl_uint,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    let has_room = room >= size_of::<usize>();
    let binary_place = (name == CL_PROGRAM_BINARIES && has_room).then(|| value.indirect());
    answer(room, value, size, || {
        let program = find::<Program>(handle)?;
        Ok(match name {
            CL_PROGRAM_REFERENCE_COUNT => reference_count(handle),
            CL_PROGRAM_CONTEXT => Info::of(program.context.handle),
            CL_PROGRAM_NUM_DEVICES => Info::count(1),
            CL_PROGRAM_DEVICES => Info::of(*DEVICE),
            CL_PROGRAM_SOURCE => Info::text(program.source.as_deref().unwrap_or_default()),
            CL_PROGRAM_BINARY_SIZES => Info::of(program.binary_bytes().len()),
            // The answer is the caller's own pointer, which the binary is written through.
            CL_PROGRAM_BINARIES => Info::of(
                binary_place
                    .inspect(|it| it.set_all(&program.binary_bytes()))
                    .map_or(0, |it| it.address()),
            ),
            CL_PROGRAM_NUM_KERNELS => Info::of(program.kernels()?.len()),
            CL_PROGRAM_KERNEL_NAMES => Info::text(
                program.kernels()?.iter().map(|it| it.name.as_str()).collect::<Vec<_>>().join(";"),
            ),
            _ => return Err(CL_INVALID_VALUE),
        })
    })
}

pub extern "C" fn get_build_info(
    program: Handle,
    device: Handle,
    name: cl_uint,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    answer(room, value, size, || {
        let program = find::<Program>(program)?;
        device::check(device)?;
        let state = lock(&program.state);
        Ok(match name {
            CL_PROGRAM_BUILD_STATUS => Info::of(state.status),
            CL_PROGRAM_BUILD_OPTIONS => Info::text(&state.options),
            CL_PROGRAM_BUILD_LOG => Info::text(&state.log),
            CL_PROGRAM_BINARY_TYPE => Info::of(match state.binary.as_ref().map(|it| it.stage) {
                None => CL_PROGRAM_BINARY_TYPE_NONE,
                Some(Stage::Object) => CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
                Some(Stage::Library) => CL_PROGRAM_BINARY_TYPE_LIBRARY,
                Some(Stage::Executable) => CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
            }),
            _ => return Err(CL_INVALID_VALUE),
        })
    })
}
