package main

import (
	"crypto/rand"
	"errors"
	"io"
	"strconv"
	"strings"
	"time"

	"searchd/plugins/sdk"
)

const (
	// uploads is a folder that no key can name.
	uploads = ".uploads/"
	// abandonAfter is how long an upload may lie unchanged. Sweeping one too
	// soon fails its Create, and loses nothing that was acknowledged.
	abandonAfter    = 15 * time.Minute
	maxKnownFolders = 4096
)

// Create implements sdk.Storage.
func (s *server) Create(key string, body io.Reader) error {
	upload := uploads + rand.Text()
	unlock, err := s.stage(upload, key, body)
	if err == nil {
		err = s.publish(upload, key)
		unlock()
	} else if _, certain := errors.AsType[sdk.StoreError](err); !certain {
		err = sdk.ErrRefused.With(err.Error())
	}
	if err == nil {
		return nil
	}
	if !errors.Is(err, sdk.ErrExists) {
		// Somebody may have removed one.
		clear(s.folders)
	}
	_, _ = s.once("DELETE", upload, nil) // Failing that, Sweep will.
	return err
}

// stage does all that comes before the object can appear.
func (s *server) stage(upload, key string, body io.Reader) (unlock func(), err error) {
	if err := s.makeFolder(uploads); err != nil {
		return nil, err
	}
	if err := s.put(upload, body); err != nil {
		return nil, err
	}
	if err := s.makeFolder(folderOf(key)); err != nil {
		return nil, err
	}
	return s.lock(key)
}

// put sends a small body with its length, and streams a large one.
func (s *server) put(path string, body io.Reader) error {
	const contentType = "Content-Type: application/octet-stream"
	n, err := io.ReadFull(body, buffer[:])
	if err != nil {
		// The only error of a body is its end.
		if status, err := s.send("PUT", path, buffer[:n], contentType); !succeeded(status) {
			return s.failure("PUT", status, err)
		}
		return nil
	}

	r := s.open("PUT", path, sdk.UnknownLength, contentType)
	defer r.Close()
	var size int64
	var unsent error
	for ; n > 0 && unsent == nil; n, _ = io.ReadFull(body, buffer[:]) {
		_, unsent = r.Write(buffer[:n])
		size += int64(n)
	}
	if status, err := r.Status(); !succeeded(status) {
		return s.failure("PUT", status, err)
	}
	if unsent != nil {
		return s.failure("PUT", 0, unsent)
	}
	// Some gateways drop a body of unknown length, and report success.
	stored, _, err := s.find(path, "0")
	if err == nil && (len(stored) != 1 || stored[0].size != size) {
		return errors.New(s.host + " did not store all " + strconv.FormatInt(size, 10) + " bytes of an upload: it must accept chunked requests")
	}
	return err
}

// publish repeats the MOVE only after a reply that says nothing was done. After
// a lost one, the object that a second MOVE found might be the first one's.
func (s *server) publish(upload, key string) error {
	for try := 1; ; try++ {
		status, err := s.once("MOVE", upload, nil, "Destination: "+s.url(key), "Overwrite: F")
		switch {
		case status == 204:
			return errors.New(s.host + " says that it replaced an object, in spite of Overwrite: F; it cannot serve as a store")
		case succeeded(status):
			return nil
		case status == 412:
			return sdk.ErrExists
		case busy(status) && try < maxTries:
			sdk.Sleep(firstBackoff << (try - 1))
		case status/100 == 4:
			return sdk.ErrRefused.With(s.failure("MOVE", status, nil).Error())
		default:
			return errors.New(s.failure("MOVE", status, err).Error())
		}
	}
}

// folderOf returns the folder above a file or folder, ending in a slash, or "".
func folderOf(path string) string {
	return path[:strings.LastIndexByte(strings.TrimSuffix(path, "/"), '/')+1]
}

func (s *server) makeFolder(folder string) error {
	if s.folders[folder] {
		return nil
	}
	if folder != "" {
		if err := s.makeFolder(folderOf(folder)); err != nil {
			return err
		}
	}
	if status, err := s.send("MKCOL", folder, nil); err != nil {
		return s.failure("MKCOL", 0, err)
	} else if !succeeded(status) {
		// Servers differ in what they say of a folder that exists.
		switch found, _, err := s.find(folder, "0"); {
		case err != nil:
			return err
		case len(found) == 0 && folder == "":
			return sdk.ErrMisconfigured.With(s.failure("MKCOL", status, nil).Error() + ": create the folder that the option url names")
		case len(found) == 0:
			return s.failure("MKCOL", status, nil)
		}
	}
	if len(s.folders) == maxKnownFolders {
		clear(s.folders)
	}
	s.folders[folder] = true
	return nil
}

// Delete implements sdk.Storage.
func (s *server) Delete(keys []string) error {
	for _, key := range keys {
		if key == "" {
			continue
		}
		if status, err := s.send("DELETE", key, nil); !succeeded(status) && status != 404 {
			return s.failure("DELETE", status, err)
		}
	}
	return nil
}

// Sweep implements sdk.Storage. It goes by the server's clock alone.
func (s *server) Sweep() error {
	found, now, err := s.find(uploads, "1")
	if err != nil {
		return err
	}
	var abandoned []string
	for _, e := range found {
		if !e.isFolder() && !e.modified.IsZero() && now.Sub(e.modified) > abandonAfter {
			abandoned = append(abandoned, uploads+e.name)
		}
	}
	return s.Delete(abandoned)
}
