//! Runs a program. Functions are compiled to bytecode on their first call, and their frames live
//! on the heap, so deep recursion is an error and never a crash.

mod calls;
mod code;
mod compile;
mod execute;
mod host;
mod inspect;
mod layout;
mod memory;
mod value;

use std::rc::Rc;

use planish_base::Diagnostic;
use rustc_hash::FxHashMap;

use crate::ast::{FunctionId, Loop, LoopId, Program, StmtKind};
use crate::library::{LibraryFunction, Random};
use crate::source::{Origin, Span};
use crate::walk::Node;
use calls::Closures;
use code::{Chunk, Request, Slot};
pub(crate) use execute::fault;
pub use host::{Capture, ExternalCall, Host, LoopOutcome, Stop, Stream};
use layout::Layout;
pub use memory::{Memory, MemoryFault, Pointer};
pub use value::Value;

/// Jumps and calls in one run: enough for a product of two matrices of 1024 by 1024.
const DEFAULT_STEPS: u64 = 4_000_000_000;

/// The state of one run of a [`Program`].
pub struct Interpreter<'p> {
    program: &'p Program,
    layout: Layout,
    memory: Memory,
    loops: FxHashMap<LoopId, &'p Loop>,
    /// How each function runs, once it has been called.
    routines: Vec<Option<Routine>>,
    closures: Closures,
    frames: Vec<Frame>,
    slots: Vec<u64>,
    steps: u64,
    /// How many runs are waiting for the host or the library.
    reentries: usize,
    pub(crate) random: Random,
}

#[derive(Clone)]
enum Routine {
    Compiled(Rc<Chunk>),
    Library(LibraryFunction),
    External,
}

struct Frame {
    function: FunctionId,
    chunk: Rc<Chunk>,
    next: usize,
    /// Where its slots start.
    base: usize,
    /// The caller's slot for the result, and the result's size if it is a record.
    result: (Slot, Option<u64>),
}

impl<'p> Interpreter<'p> {
    /// Prepares a run. Nothing is allocated until it starts.
    pub fn new(program: &'p Program) -> Self {
        let mut loops = FxHashMap::default();
        for statement in
            program.functions.iter().filter_map(|function| function.body.as_ref()).flatten()
        {
            statement.walk(&mut |node| {
                if let Node::Stmt(crate::ast::Stmt { kind: StmtKind::Loop(found), .. }) = node {
                    loops.insert(found.id, &**found);
                }
            });
        }
        Self {
            program,
            layout: Layout::default(),
            memory: Memory::new(),
            loops,
            routines: vec![None; program.functions.len()],
            closures: Closures::default(),
            frames: Vec::new(),
            slots: Vec::new(),
            steps: DEFAULT_STEPS,
            reentries: 0,
            random: Random::seeded(1),
        }
    }

    /// Allows `steps` more jumps and calls, after which the run is an error.
    pub fn limit_steps(&mut self, steps: u64) {
        self.steps = steps;
    }

    /// Runs the startup code, then `main`. Gives the exit status.
    pub fn run_main(&mut self, host: &mut dyn Host) -> Result<i32, Diagnostic> {
        let Some(main) = self.program.find_function("main") else {
            let file =
                self.program.sources.file_name(self.program.function(self.program.startup).span);
            return Err(Diagnostic::error("there is no function `main`")
                .in_file(file)
                .remedy("add one"));
        };
        self.run_program(Some(main), host)
    }

    /// Runs the startup code, then `main` if there is one.
    pub fn run_fragment(&mut self, host: &mut dyn Host) -> Result<i32, Diagnostic> {
        self.run_program(self.program.find_function("main"), host)
    }

    fn run_program(
        &mut self,
        main: Option<FunctionId>,
        host: &mut dyn Host,
    ) -> Result<i32, Diagnostic> {
        self.layout = Layout::new(self.program, &mut self.memory)?;
        let status = self.call(self.program.startup, &[], host).and_then(|_| {
            let Some(main) = main else { return Ok(0) };
            // `argv` holds an empty name, then a null pointer.
            let (name, argv) = (self.memory.allocate(1)?, self.memory.allocate(16)?);
            self.memory.bytes_mut(argv, 8)?.copy_from_slice(&name.0.to_le_bytes());
            Ok(self.call(main, &[Value::Int(1), Value::Pointer(argv)], host)?.int() as i32)
        });
        match status {
            Ok(status) | Err(Stop::Exit(status)) => Ok(status),
            Err(Stop::Fault(diagnostic)) => Err(diagnostic),
        }
    }

    /// The place in the user's own files that the run has reached.
    pub fn location(&self) -> Span {
        let spans = || {
            self.frames.iter().rev().map(|frame| frame.chunk.spans[frame.next.saturating_sub(1)])
        };
        let in_users_file = spans().find(|span| self.program.sources.origin(*span) == Origin::User);
        in_users_file
            .or_else(|| spans().next())
            .unwrap_or(self.program.function(self.program.startup).span)
    }

    /// Runs the newest frame until it returns, and leaves it in place. On a stop it is dropped.
    fn run(&mut self, host: &mut dyn Host) -> Result<u64, Stop> {
        let depth = self.frames.len();
        self.reentries += 1;
        let result = self.run_frames(depth, host).map_err(|stop| match stop {
            Stop::Fault(error) if error.file().is_none() => {
                self.program.sources.locate(error, self.location()).into()
            }
            stop => stop,
        });
        self.reentries -= 1;
        while result.is_err() && self.frames.len() >= depth {
            self.leave();
        }
        result
    }

    fn run_frames(&mut self, depth: usize, host: &mut dyn Host) -> Result<u64, Stop> {
        calls::check_reentries(self.reentries)?;
        loop {
            let top = self.frames.len() - 1;
            let frame = &mut self.frames[top];
            let (chunk, base, mut next) = (frame.chunk.clone(), frame.base, frame.next);
            let request = execute::execute(
                &chunk,
                &mut next,
                &mut self.slots[base..],
                &mut self.memory,
                &mut self.steps,
            );
            frame.next = next;
            match request? {
                Request::Call(site) => self.begin_call(&chunk.calls[site as usize], base, host)?,
                Request::Close(site) => self.close(&chunk.calls[site as usize], base)?,
                Request::OfferLoop { id, end } => {
                    let id = LoopId(id as usize);
                    if host.wants_loop(id)
                        && let Some(&offered) = self.loops.get(&id)
                        && host.run_loop(self, offered)? == LoopOutcome::Finished
                    {
                        self.frames[top].next = chunk.targets[end as usize];
                    }
                }
                Request::Return(slot) if self.frames.len() == depth => {
                    return Ok(self.slots[base + slot as usize]);
                }
                Request::Return(slot) => self.return_to_caller(self.slots[base + slot as usize])?,
            }
        }
    }
}
