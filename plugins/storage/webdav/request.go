package main

import (
	"errors"
	"io"
	"net/url"
	"strconv"
	"strings"

	"searchd/plugins/sdk"
)

const (
	maxTries = 7
	// firstBackoff is in milliseconds, and doubles.
	firstBackoff = 20
)

func (s *server) url(path string) string {
	parts := strings.Split(path, "/")
	for i, part := range parts {
		parts[i] = url.PathEscape(part)
	}
	return s.base + strings.Join(parts, "/")
}

func (s *server) open(method, path string, length int64, headers ...string) sdk.Request {
	return sdk.OpenRequest(method, s.url(path), length, append(headers, s.login...)...)
}

// once makes a request whose reply has no body of use.
func (s *server) once(method, path string, body []byte, headers ...string) (int, error) {
	r := s.open(method, path, int64(len(body)), headers...)
	defer r.Close()
	if len(body) > 0 {
		_, _ = r.Write(body) // Status says why it failed.
	}
	status, err := r.Status()
	if err == nil {
		// Reading to the end keeps the connection for the next request.
		_, _ = io.CopyN(io.Discard, r, 4096)
	}
	return status, err
}

// send is once with retries, for a request that is safe to repeat.
func (s *server) send(method, path string, body []byte, headers ...string) (int, error) {
	return retry(func() (int, error) { return s.once(method, path, body, headers...) })
}

// retry repeats attempt while its fault may pass.
func retry(attempt func() (int, error)) (status int, err error) {
	for try := range maxTries {
		if try > 0 {
			sdk.Sleep(firstBackoff << (try - 1))
		}
		if status, err = attempt(); err == nil && !busy(status) && status != 500 && (status < 502 || status > 504) {
			break
		}
	}
	return status, err
}

// busy reports whether a status says "nothing was done, so try again".
func busy(status int) bool { return status == 408 || status == 423 || status == 429 }

func succeeded(status int) bool { return status == 200 || status == 201 || status == 204 }

// failure explains a request that was lost or had an unwanted status.
func (s *server) failure(method string, status int, err error) error {
	if err != nil {
		return errors.New(method + " to " + s.host + " failed: " + err.Error())
	}
	message := s.host + " answered " + strconv.Itoa(status) + " to " + method
	switch {
	case status == 401:
		return sdk.ErrMisconfigured.With(message + ": check the option user and the secret password")
	case status == 405 || status == 501 || status/100 == 3:
		return sdk.ErrMisconfigured.With(message + ": check that the option url is the final address of a WebDAV folder")
	case status == 507:
		return sdk.ErrFull.With(message + ": it has no room")
	}
	return errors.New(message)
}
