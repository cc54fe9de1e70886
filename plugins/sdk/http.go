package sdk

import (
	"errors"
	"io"
	"unsafe"
)

// A Request is an HTTP request to a host in the plugin's allow_hosts, and then
// its reply. Any kind but a chunker may make them. It ends with the call.
type Request struct{ handle int32 }

// UnknownLength is the length of a body that is streamed until Status is called.
const UnknownLength = -1

// OpenRequest starts a request whose body, of length bytes, is then given to
// Write. Each header has the form "Name: value". A host that is not granted
// ends the call.
func OpenRequest(method, url string, length int64, headers ...string) Request {
	var lines string
	for _, header := range headers {
		for i := range len(header) {
			if header[i] == '\n' {
				// The host refuses this, where it would take a line feed for another header.
				header = "\r"
				break
			}
		}
		lines += header + "\n"
	}
	methodPtr, methodSize := pass(method)
	urlPtr, urlSize := pass(url)
	ptr, size := pass(lines)
	return Request{hostHTTPOpen(methodPtr, methodSize, urlPtr, urlSize, ptr, size, length)}
}

// ErrNotSent is a Write to a request that has failed, or was answered early.
// Status tells which.
var ErrNotSent = errors.New("the server took no more of the request")

// Write sends part of the request's body.
func (r Request) Write(p []byte) (int, error) {
	if hostHTTPWrite(r.handle, address(p), int32(len(p))) < 0 {
		return 0, ErrNotSent
	}
	return len(p), nil
}

// Status ends the request's body and waits for the reply. After an error, the
// server may or may not have acted.
func (r Request) Status() (int, error) {
	status := hostHTTPStatus(r.handle)
	if status < 0 {
		return 0, r.failure()
	}
	return int(status), nil
}

// Header returns a header of the reply, or "".
func (r Request) Header(name string) string {
	namePtr, nameSize := pass(name)
	buf := make([]byte, max(0, hostHTTPHeader(r.handle, namePtr, nameSize, nil, 0)))
	hostHTTPHeader(r.handle, namePtr, nameSize, address(buf), int32(len(buf)))
	return string(buf)
}

// Read reads the reply's body. One that is cut short does not end in io.EOF.
func (r Request) Read(p []byte) (int, error) {
	n := hostHTTPRead(r.handle, address(p), int32(len(p)))
	switch {
	case n < 0:
		return 0, r.failure()
	case n == 0 && len(p) > 0:
		return 0, io.EOF
	}
	return int(n), nil
}

// Close frees the request, and breaks it off if its body has not ended. Call it once.
func (r Request) Close() { hostHTTPClose(r.handle) }

func (r Request) failure() error {
	var why [1024]byte
	n := hostHTTPError(r.handle, unsafe.Pointer(&why), int32(len(why)))
	return errors.New(string(why[:min(int(n), len(why))]))
}

// Sleep waits, as between two tries of a request. It counts against the timeout.
func Sleep(milliseconds int) { hostSleep(int32(min(max(milliseconds, 0), 1<<31-1))) }
