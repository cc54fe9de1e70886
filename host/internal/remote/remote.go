// Package remote fetches a plugin's module from an https:// or oci:// address.
//
// What always holds: no bytes are used or kept unless they have the pinned digest, and a module
// that is in the folder is not fetched again.
package remote

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	"oras.land/oras-go/v2/registry"
	"oras.land/oras-go/v2/registry/remote/retry"
)

const (
	ociPrefix = "oci://"
	// timeout lets the largest module come at 2 Mbit/s.
	timeout = 10 * time.Minute
)

// IsAddress reports whether a module is meant to be fetched, by whatever scheme.
func IsAddress(module string) bool { return strings.Contains(module, "://") }

// CheckAddress says why nothing can be fetched from an address. It does not quote it, since it may
// hold a password.
func CheckAddress(address string) error {
	if reference, ok := strings.CutPrefix(address, ociPrefix); ok {
		if _, err := registry.ParseReference(reference); err != nil {
			return errors.New("it is no reference to a registry: write oci://HOST/REPOSITORY:TAG, with the repository in lower case")
		}
		return nil
	}
	switch u, err := url.Parse(address); {
	case err != nil || u.Scheme != "https" || u.Host == "":
		return errors.New("an address must be https://HOST/PATH or oci://HOST/REPOSITORY:TAG")
	case u.User != nil:
		return errors.New("an address cannot hold a password, since it is shown: use a registry, and docker login")
	}
	return nil
}

// A Module is one at an address. It is safe for concurrent use.
type Module struct {
	address, digest, dir string
	maxSize              int64
	fetching             *semaphore.Weighted
	content              atomic.Pointer[[]byte]
}

// New returns the module of a hexadecimal SHA-256. With no dir it is kept only in memory.
func New(address, digest, dir string, maxSize int64) *Module {
	return &Module{address: address, digest: digest, dir: dir, maxSize: maxSize, fetching: semaphore.NewWeighted(1)}
}

func (m *Module) path() string { return filepath.Join(m.dir, m.digest+".wasm") }

// Stored returns the module's bytes, if it has been fetched by this process or an earlier one.
func (m *Module) Stored() ([]byte, error) {
	if content := m.content.Load(); content != nil {
		return *content, nil
	}
	if m.dir == "" {
		return nil, os.ErrNotExist
	}
	file, err := os.Open(m.path())
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return m.take(file)
}

// take reads the module, and keeps it in memory if it is the right one.
func (m *Module) take(r io.Reader) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(r, m.maxSize+1))
	if err != nil {
		return nil, err
	}
	if int64(len(content)) > m.maxSize {
		return nil, fmt.Errorf("it is larger than %d MiB, the limit for a module", m.maxSize>>20)
	}
	if digest := fmt.Sprintf("%x", sha256.Sum256(content)); digest != m.digest {
		return nil, m.mismatch(digest)
	}
	m.content.Store(&content)
	return content, nil
}

func (m *Module) mismatch(digest string) error {
	return fmt.Errorf("it has the sha256 %s, but sha256 pins %s: correct the address, or change the pin", digest, m.digest)
}

// Fetch downloads the module, unless it is stored.
func (m *Module) Fetch(ctx context.Context) error {
	if m.content.Load() != nil {
		return nil
	}
	if err := m.fetching.Acquire(ctx, 1); err != nil {
		return err
	}
	defer m.fetching.Release(1)
	if _, err := m.Stored(); err == nil {
		return nil
	}
	content, err := m.download(ctx)
	if err != nil {
		return fmt.Errorf("cannot fetch %s: %w", m.address, err)
	}
	if m.dir != "" {
		_ = m.keep(content) // Then the next process fetches it again.
	}
	return nil
}

func (m *Module) download(ctx context.Context) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	open := m.openURL
	if strings.HasPrefix(m.address, ociPrefix) {
		open = m.openLayer
	}
	body, err := open(ctx)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return m.take(body)
}

func (m *Module) openURL(ctx context.Context) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, m.address, nil)
	if err != nil {
		return nil, err
	}
	response, err := retry.DefaultClient.Do(request)
	if err != nil {
		return nil, cmp.Or(errors.Unwrap(err), err) // The outer error only repeats the address.
	}
	if response.StatusCode != http.StatusOK {
		response.Body.Close()
		return nil, fmt.Errorf("the server answered %d %s: check the address", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return response.Body, nil
}

// keep needs no temporary file: one that is half written fails its digest, and is fetched again.
func (m *Module) keep(content []byte) error {
	if err := os.MkdirAll(m.dir, 0o700); err != nil {
		return err
	}
	return os.WriteFile(m.path(), content, 0o600)
}
