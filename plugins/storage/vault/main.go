// Vault is the storage plugin that keeps each object, encrypted and
// authenticated, as a file in its granted folder.
package main

import (
	"crypto/cipher"
	"encoding/hex"
	"errors"
	"io"
	"strings"

	"golang.org/x/crypto/chacha20poly1305"

	"searchd/plugins/sdk"
)

const (
	// objects goes before a key to make its path.
	objects = "objects/"
	// keyCheck is an empty sealed file, made before the first object. It tells a
	// wrong key from damage, and keeps two keys from writing to one folder.
	keyCheck = "key-check"
)

var errWrongKey = sdk.ErrMisconfigured.With(
	"wrong key: the folder was encrypted with another; set the secret \"key\" to that one, or use an empty folder")

// A vault implements sdk.Storage.
type vault struct {
	aead cipher.AEAD
	// checked is set once keyCheck has opened.
	checked bool
}

var store vault

//go:wasmexport searchd_init
func SearchdInit() int32 {
	return sdk.Run(func(c sdk.Call) error {
		text, _ := c.Option("key")
		key, err := hex.DecodeString(strings.TrimSpace(text))
		if err != nil || len(key) != chacha20poly1305.KeySize {
			return errors.New(`the secret "key" must be 64 hexadecimal digits: make one with "openssl rand -hex 32"`)
		}
		store.aead, err = chacha20poly1305.NewX(key)
		return err
	})
}

//go:wasmexport searchd_get
func SearchdGet() int32 { return sdk.RunGet(&store) }

//go:wasmexport searchd_create
func SearchdCreate() int32 { return sdk.RunCreate(&store) }

//go:wasmexport searchd_list
func SearchdList() int32 { return sdk.RunList(&store) }

//go:wasmexport searchd_delete
func SearchdDelete() int32 { return sdk.RunDelete(&store) }

//go:wasmexport searchd_sweep
func SearchdSweep() int32 { return sdk.RunSweep(&store) }

func main() {}

// checkKey fails unless the key is the folder's, or the folder has none yet.
func (v *vault) checkKey() error {
	if v.checked {
		return nil
	}
	err := v.read(keyCheck, 0, -1, io.Discard)
	v.checked = err == nil
	if errors.Is(err, sdk.ErrNotFound) {
		// If the check was lost, any object can stand in for it.
		var first []sdk.Object
		if first, err = sdk.ListFiles(objects, "", 1); len(first) > 0 {
			if err = v.read(first[0].Key, 0, 0, io.Discard); errors.Is(err, sdk.ErrNotFound) {
				return v.checkKey()
			}
		}
	}
	if errors.Is(err, errForged) {
		return errWrongKey
	}
	return err
}

// claim is checkKey, and gives the key to a folder that has none.
func (v *vault) claim() error {
	if err := v.checkKey(); err != nil || v.checked {
		return err
	}
	if err := v.write(keyCheck, strings.NewReader("")); err != nil && !errors.Is(err, sdk.ErrExists) {
		return err
	}
	return v.checkKey()
}

func (v *vault) read(path string, offset, length int64, body io.Writer) error {
	file, err := sdk.OpenFile(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return unseal(v.aead, path, body, file, file.Size(), offset, length)
}

func (v *vault) write(path string, body io.Reader) error {
	file, err := sdk.CreateFile()
	if err != nil {
		return err
	}
	defer file.Close()
	if err := seal(v.aead, path, file, body); err != nil {
		return err
	}
	return file.Publish(path)
}

func (v *vault) Get(key string, offset, length int64, body io.Writer) error {
	if err := v.checkKey(); err != nil {
		return err
	}
	err := v.read(objects+key, offset, length, body)
	if errors.Is(err, errForged) {
		return errors.New(objects + key + " fails authentication: " + err.Error() + "; restore it from a backup")
	}
	return err
}

func (v *vault) Create(key string, body io.Reader) error {
	if err := v.claim(); err != nil {
		return err
	}
	return v.write(objects+key, body)
}

func (v *vault) List(prefix, after string, limit int) ([]sdk.Object, error) {
	if err := v.checkKey(); err != nil {
		return nil, err
	}
	files, err := sdk.ListFiles(objects+prefix, objects+after, limit)
	for i, file := range files {
		// A file of an impossible size is listed, so that it can be deleted.
		size, _ := plainSize(file.Size)
		files[i] = sdk.Object{Key: file.Key[len(objects):], Size: size}
	}
	return files, err
}

func (v *vault) Delete(keys []string) error {
	if err := v.checkKey(); err != nil {
		return err
	}
	paths := make([]string, len(keys))
	for i, key := range keys {
		paths[i] = objects + key
	}
	return sdk.RemoveFiles(paths)
}

func (v *vault) Sweep() error { return sdk.SweepFiles() }
