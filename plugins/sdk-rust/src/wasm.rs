//! The real host. Every import reads or writes only the range that it is given, before it returns.
//! The linker drops the imports that a module never reaches, and so those of the other kind.

use crate::reader::{Bytes, ReaderHost};
use crate::{ChunkerHost, Document, Host, InputFile, Level, Result};
use std::ops::Range;
use std::sync::Arc;

#[link(wasm_import_module = "searchd_v1")]
extern "C" {
    fn input_len() -> usize;
    fn input_read(offset: usize, ptr: *mut u8, len: usize) -> usize;
    fn arg(key: *const u8, key_len: usize, ptr: *mut u8, cap: usize) -> isize;
    fn fail(ptr: *const u8, len: usize);
    fn log(level: i32, ptr: *const u8, len: usize);
    fn section(id: *const u8, len: usize);
    fn set(key: *const u8, key_len: usize, ptr: *const u8, len: usize);
    fn chunk(ptr: *const u8, len: usize, from: usize, to: usize);
    fn count_tokens(ptr: *const u8, len: usize) -> usize;
    fn decline();
    fn input_size() -> u64;
    fn input_read_at(offset: u64, ptr: *mut u8, len: usize) -> usize;
    fn document(id: *const u8, len: usize);
    fn text(ptr: *const u8, len: usize);
    fn attachment(name: *const u8, name_len: usize, ptr: *const u8, len: usize);
}

#[link(wasm_import_module = "wasi_snapshot_preview1")]
extern "C" {
    fn fd_write(fd: i32, buffers: *const [usize; 2], count: usize, written: *mut usize) -> i32;
}

/// The body of the export `searchd_chunk`.
pub fn run(chunker: fn(&mut Document) -> Result) -> i32 {
    report_panics();
    // SAFETY: the host fills the bytes that it reports, and a chunker's input is valid UTF-8.
    let input = unsafe {
        let len = input_len();
        let mut bytes = Vec::with_capacity(len);
        let read = input_read(0, bytes.as_mut_ptr(), len);
        bytes.set_len(read);
        String::from_utf8_unchecked(bytes)
    };
    status(chunker(&mut Document::new(&mut Wasm, &input)))
}

/// The body of the export `searchd_read`.
pub fn run_reader(reader: fn(&mut InputFile) -> Result) -> i32 {
    report_panics();
    status(reader(&mut InputFile::new(&mut Wasm, Arc::new(Wasm))))
}

/// This target has no standard error of its own, and the host quotes that after a crash.
fn report_panics() {
    std::panic::set_hook(Box::new(|panic| {
        let line = panic.to_string().replace('\n', " ");
        unsafe { fd_write(2, &[line.as_ptr() as usize, line.len()], 1, &mut 0) };
    }));
}

fn status(result: Result) -> i32 {
    let Err(error) = result else { return 0 };
    let message = error.to_string();
    unsafe { fail(message.as_ptr(), message.len()) };
    1
}

/// Ends the call, and does not return.
pub(crate) fn end_declined() {
    unsafe { decline() }
}

struct Wasm;

impl Host for Wasm {
    fn arg(&self, key: &str) -> Option<String> {
        let read = |value: &mut [u8]| unsafe { arg(key.as_ptr(), key.len(), value.as_mut_ptr(), value.len()) };
        let mut value = vec![0; usize::try_from(read(&mut [0])).ok()?];
        if !value.is_empty() {
            read(&mut value);
        }
        String::from_utf8(value).ok()
    }

    fn log(&mut self, level: Level, line: &str) {
        unsafe { log(level as i32, line.as_ptr(), line.len()) }
    }

    fn set(&mut self, key: &str, value: &str) {
        unsafe { set(key.as_ptr(), key.len(), value.as_ptr(), value.len()) }
    }
}

impl ChunkerHost for Wasm {
    fn section(&mut self, id: &str) {
        unsafe { section(id.as_ptr(), id.len()) }
    }

    fn chunk(&mut self, text: &str, range: Range<usize>) {
        unsafe { chunk(text.as_ptr(), text.len(), range.start, range.end) }
    }

    fn count_tokens(&self, text: &str) -> usize {
        unsafe { count_tokens(text.as_ptr(), text.len()) }
    }
}

impl ReaderHost for Wasm {
    fn document(&mut self, id: &str) {
        unsafe { document(id.as_ptr(), id.len()) }
    }

    fn text(&mut self, piece: &str) {
        unsafe { text(piece.as_ptr(), piece.len()) }
    }

    fn attachment(&mut self, name: &str, content: &[u8]) {
        unsafe { attachment(name.as_ptr(), name.len(), content.as_ptr(), content.len()) }
    }
}

impl Bytes for Wasm {
    fn size(&self) -> u64 {
        unsafe { input_size() }
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> usize {
        unsafe { input_read_at(offset, buffer.as_mut_ptr(), buffer.len()) }
    }
}
