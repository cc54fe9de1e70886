package main

import (
	"errors"
	"io"
	"strconv"
	"strings"

	"searchd/plugins/sdk"
)

// buffer serves every copy, since an instance has one call at a time.
var buffer [256 << 10]byte

// Get implements sdk.Storage.
func (s *server) Get(key string, offset, length int64, body io.Writer) error {
	var headers []string
	from := strconv.FormatInt(offset, 10) + "-"
	if last := offset + max(length, 1) - 1; length >= 0 && last >= offset {
		headers = append(headers, "Range: bytes="+from+strconv.FormatInt(last, 10))
	} else if offset > 0 {
		headers = append(headers, "Range: bytes="+from)
	}
	var r sdk.Request
	status, err := retry(func() (int, error) {
		if r != (sdk.Request{}) {
			r.Close()
		}
		r = s.open("GET", key, 0, headers...)
		return r.Status()
	})
	defer r.Close()

	switch status {
	case 404:
		return sdk.ErrNotFound
	case 416:
		return nil
	case 206:
		if !strings.HasPrefix(r.Header("Content-Range"), "bytes "+from) {
			return errors.New(s.host + " sent another range than was asked for")
		}
	case 200:
		// A server may ignore Range.
		if _, err := io.CopyN(io.Discard, r, offset); err != nil && !errors.Is(err, io.EOF) {
			return s.failure("GET", 0, err)
		}
	default:
		return s.failure("GET", status, err)
	}
	var source io.Reader = r
	if length >= 0 {
		source = io.LimitReader(r, length)
	}
	if _, err := io.CopyBuffer(body, source, buffer[:]); err != nil {
		return s.failure("GET", 0, err)
	}
	return nil
}
