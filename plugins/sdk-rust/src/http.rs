//! Requests to the hosts in a reader's `allow_hosts`. A chunker may make none, and in a native test
//! they panic.
//!
//! ```no_run
//! use searchd_sdk::{http::Request, InputFile, Result};
//!
//! fn read(f: &mut InputFile) -> Result {
//!     let headers = [("Content-Type", "image/png")];
//!     let mut request = Request::open("POST", "http://localhost:8884/ocr", Some(f.size()), &headers);
//!     let sent = std::io::copy(&mut f.open(), &mut request);
//!     match request.status()? {
//!         200 => sent?,
//!         status => return Err(format!("the OCR service answered {status}").into()),
//!     };
//!     f.text(&std::io::read_to_string(request)?);
//!     Ok(())
//! }
//! ```

use std::io::{self, Read, Write};
use std::time::Duration;

const MAX_ERROR: usize = 1024;

/// Declares imports of the host, with stand-ins so that a plugin compiles natively too.
macro_rules! imports {
    ($(fn $name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)?;)*) => {
        #[cfg(target_arch = "wasm32")]
        #[link(wasm_import_module = "searchd_v1")]
        extern "C" {
            $(pub fn $name($($argument: $type),*) $(-> $result)?;)*
        }

        $(#[cfg(not(target_arch = "wasm32"))]
        pub unsafe fn $name($(_: $type),*) $(-> $result)? {
            panic!("HTTP works only inside searchd; try the module with searchd plugin run")
        })*
    };
}

/// Every import reads or writes only the ranges that it is given, before it returns.
mod host {
    imports! {
        fn http_open(
            method: *const u8, method_len: usize, url: *const u8, url_len: usize,
            headers: *const u8, headers_len: usize, length: i64
        ) -> i32;
        fn http_write(handle: i32, ptr: *const u8, len: usize) -> i32;
        fn http_status(handle: i32) -> i32;
        fn http_header(handle: i32, name: *const u8, name_len: usize, ptr: *mut u8, cap: usize) -> isize;
        fn http_read(handle: i32, ptr: *mut u8, cap: usize) -> isize;
        fn http_error(handle: i32, ptr: *mut u8, cap: usize) -> usize;
        fn http_close(handle: i32);
        fn sleep(milliseconds: i32);
    }
}

/// A request, and then its reply: [`Write`] sends the one's body, and [`Read`] gives the other's.
/// Dropping it breaks off a body that has not ended. It is of no use after the reader returns.
pub struct Request {
    handle: i32,
}

impl Request {
    /// Starts a request whose body has `length` bytes, or with `None` goes on until [`status`](Self::status).
    /// A host that is not granted ends the call.
    pub fn open(method: &str, url: &str, length: Option<u64>, headers: &[(&str, &str)]) -> Request {
        let mut lines = String::new();
        for (name, value) in headers {
            let line = [name, ": ", value].concat();
            // The host refuses a carriage return, where it would take a line feed for another header.
            lines += if line.contains('\n') { "\r" } else { &line };
            lines += "\n";
        }
        let length = length.map_or(-1, |length| length as i64);
        let handle = unsafe {
            host::http_open(method.as_ptr(), method.len(), url.as_ptr(), url.len(), lines.as_ptr(), lines.len(), length)
        };
        Request { handle }
    }

    /// Ends the request's body and waits for the reply. After an error, the server may or may not have acted.
    pub fn status(&mut self) -> io::Result<u16> {
        u16::try_from(unsafe { host::http_status(self.handle) }).map_err(|_| self.failure())
    }

    /// A header of the reply.
    pub fn header(&mut self, name: &str) -> Option<String> {
        let read = |value: &mut [u8]| unsafe {
            host::http_header(self.handle, name.as_ptr(), name.len(), value.as_mut_ptr(), value.len())
        };
        let mut value = vec![0; usize::try_from(read(&mut [0])).ok()?];
        read(&mut value);
        Some(String::from_utf8_lossy(&value).into())
    }

    fn failure(&self) -> io::Error {
        let mut why = [0; MAX_ERROR];
        let len = unsafe { host::http_error(self.handle, why.as_mut_ptr(), why.len()) };
        io::Error::other(String::from_utf8_lossy(&why[..len.min(MAX_ERROR)]))
    }
}

impl Write for Request {
    /// Fails if the request has failed, or was answered early. [`status`](Self::status) tells which.
    fn write(&mut self, part: &[u8]) -> io::Result<usize> {
        if unsafe { host::http_write(self.handle, part.as_ptr(), part.len()) } < 0 {
            return Err(io::Error::new(io::ErrorKind::BrokenPipe, "the server took no more of the request"));
        }
        Ok(part.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Read for Request {
    /// A reply that is cut short ends in an error.
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let copied = unsafe { host::http_read(self.handle, buffer.as_mut_ptr(), buffer.len()) };
        usize::try_from(copied).map_err(|_| self.failure())
    }
}

impl Drop for Request {
    fn drop(&mut self) {
        unsafe { host::http_close(self.handle) }
    }
}

/// Waits, as between two tries of a request. It counts against the timeout.
pub fn sleep(time: Duration) {
    unsafe { host::sleep(time.as_millis().try_into().unwrap_or(i32::MAX)) }
}
