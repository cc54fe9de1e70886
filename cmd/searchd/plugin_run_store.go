package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io"
	"strings"

	"searchd/core/storage"
)

// store writes the file under a prefix of its own, reads it back, and deletes it.
func (c *pluginRunCommand) store(s *session, t trial) (err error) {
	content, done, err := openSample(c.File)
	if err != nil {
		return err
	}
	defer done()
	const key = "sample"
	prefix := "plugin-run-" + strings.ToLower(rand.Text())
	store, err := t.host.Store(c.Module, prefix)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, store.Delete(context.WithoutCancel(s.ctx), key)) }()
	written, read := sha256.New(), sha256.New()
	err = store.Create(s.ctx, key, func(w io.Writer) error {
		written.Reset()
		_, err := io.Copy(io.MultiWriter(w, written), io.NewSectionReader(content, 0, content.Size()))
		return err
	})
	if err != nil {
		return err
	}
	body, err := store.Get(s.ctx, key, 0, storage.ToEnd)
	if err != nil {
		return err
	}
	size, err := io.Copy(read, body)
	if err := cmp.Or(err, body.Close()); err != nil {
		return err
	}
	if string(read.Sum(nil)) != string(written.Sum(nil)) {
		return fmt.Errorf("%s gave back other bytes than it was given: %d for %d", c.Module, size, content.Size())
	}
	return c.showLine(s, struct {
		Key  string `json:"key"`
		Size int64  `json:"size"`
	}{prefix + "/" + key, size}, "stored %s/%s, and read back the same %d bytes", prefix, key, size)
}
