// Webdav is the built-in store for a WebDAV server. An object is the file at its
// key's path. It is uploaded under a random name, and appears by a MOVE that may
// not overwrite. Folders are never removed, as WebDAV would remove with one
// whatever another writer had just put there.
package main

import (
	"encoding/base64"
	"errors"
	"net/url"
	"strings"

	"searchd/plugins/sdk"
)

// A server implements sdk.Storage.
type server struct {
	// base ends in a slash.
	base, host string
	// login is the header that carries the password, or is empty.
	login []string
	// folders holds some that are known to exist.
	folders map[string]bool
	// lockless is set once the server has said that it has no LOCK.
	lockless bool
}

var dav server

//go:wasmexport searchd_init
func SearchdInit() int32 { return sdk.Run(dav.configure) }

//go:wasmexport searchd_get
func SearchdGet() int32 { return sdk.RunGet(&dav) }

//go:wasmexport searchd_create
func SearchdCreate() int32 { return sdk.RunCreate(&dav) }

//go:wasmexport searchd_list
func SearchdList() int32 { return sdk.RunList(&dav) }

//go:wasmexport searchd_delete
func SearchdDelete() int32 { return sdk.RunDelete(&dav) }

//go:wasmexport searchd_sweep
func SearchdSweep() int32 { return sdk.RunSweep(&dav) }

func main() {}

func (s *server) configure(c sdk.Call) error {
	address, _ := c.Option("url")
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" || u.User != nil || strings.ContainsAny(address, "?#") {
		return errors.New(`set the option url to a WebDAV folder, with no user, password or query, such as "https://dav.example.com/searchd"`)
	}
	*s = server{base: strings.TrimRight(u.String(), "/") + "/", host: u.Host, folders: map[string]bool{}}
	user, _ := c.Option("user")
	if password, _ := c.Option("password"); user != "" || password != "" {
		s.login = []string{"Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password))}
	}
	return nil
}
