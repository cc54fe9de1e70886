// The imports of the ABI. Every string is a pointer to UTF-8 and a length in bytes.

@external("searchd_v1", "input_len")
export declare function input_len(): i32;

@external("searchd_v1", "input_read")
export declare function input_read(offset: i32, ptr: usize, len: i32): i32;

@external("searchd_v1", "arg")
export declare function arg(key: usize, keyLen: i32, ptr: usize, cap: i32): i32;

@external("searchd_v1", "fail")
export declare function fail(ptr: usize, len: i32): void;

@external("searchd_v1", "log")
export declare function log(level: i32, ptr: usize, len: i32): void;

@external("searchd_v1", "set")
export declare function set(key: usize, keyLen: i32, ptr: usize, len: i32): void;

@external("searchd_v1", "decline")
export declare function decline(): void;

@external("searchd_v1", "section")
export declare function section(id: usize, len: i32): void;

@external("searchd_v1", "chunk")
export declare function chunk(ptr: usize, len: i32, from: i32, to: i32): void;

@external("searchd_v1", "count_tokens")
export declare function count_tokens(ptr: usize, len: i32): i32;

@external("searchd_v1", "input_size")
export declare function input_size(): i64;

@external("searchd_v1", "input_read_at")
export declare function input_read_at(offset: i64, ptr: usize, len: i32): i32;

@external("searchd_v1", "document")
export declare function document(id: usize, len: i32): void;

@external("searchd_v1", "text")
export declare function text(ptr: usize, len: i32): void;

@external("searchd_v1", "attachment")
export declare function attachment(name: usize, nameLen: i32, ptr: usize, len: i32): void;

@external("searchd_v1", "http_open")
export declare function http_open(
  method: usize, methodLen: i32, url: usize, urlLen: i32, headers: usize, headersLen: i32, length: i64,
): i32;

@external("searchd_v1", "http_write")
export declare function http_write(handle: i32, ptr: usize, len: i32): i32;

@external("searchd_v1", "http_status")
export declare function http_status(handle: i32): i32;

@external("searchd_v1", "http_read")
export declare function http_read(handle: i32, ptr: usize, cap: i32): i32;

@external("searchd_v1", "http_error")
export declare function http_error(handle: i32, ptr: usize, cap: i32): i32;

@external("searchd_v1", "http_close")
export declare function http_close(handle: i32): void;
