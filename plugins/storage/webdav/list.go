package main

import (
	"encoding/xml"
	"errors"
	"io"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"searchd/plugins/sdk"
)

// List implements sdk.Storage.
func (s *server) List(prefix, after string, limit int) ([]sdk.Object, error) {
	folder := prefix[:strings.LastIndexByte(prefix, '/')+1]
	if path := "/" + folder; strings.Contains(path, "//") || strings.Contains(path, "/.") {
		return nil, nil
	}
	var objects []sdk.Object
	var walk func(folder string) error
	walk = func(folder string) error {
		entries, _, err := s.find(folder, "1")
		for _, e := range entries {
			switch key := folder + e.name; {
			case err != nil || len(objects) >= limit:
				return err
			case e.name[0] == '.' || !strings.HasPrefix(key, prefix):
			case e.isFolder() && (key > after || strings.HasPrefix(after, key)):
				err = walk(key)
			case key > after:
				objects = append(objects, sdk.Object{Key: key, Size: e.size})
			}
		}
		return err
	}
	err := walk(folder)
	return objects, err
}

// An entry is a file or folder. A folder's name ends in a slash, so that names
// sort as the keys below them do.
type entry struct {
	name     string
	size     int64
	modified time.Time
}

func (e entry) isFolder() bool { return strings.HasSuffix(e.name, "/") }

const propfind = `<?xml version="1.0" encoding="utf-8"?>` +
	`<propfind xmlns="DAV:"><prop><resourcetype/><getcontentlength/><getlastmodified/></prop></propfind>`

// find returns the server's time, and what is at path (depth 0) or in it (depth
// 1), sorted. A missing path has no entries.
func (s *server) find(path, depth string) (entries []entry, now time.Time, err error) {
	status, err := retry(func() (int, error) {
		r := s.open("PROPFIND", path, int64(len(propfind)), "Depth: "+depth, "Content-Type: application/xml")
		defer r.Close()
		_, _ = r.Write([]byte(propfind)) // Status says why it failed.
		status, err := r.Status()
		if status == 207 {
			now, _ = time.Parse(time.RFC1123, r.Header("Date"))
			entries, err = parseListing(r, depth == "1")
		}
		return status, err
	})
	if err != nil || status != 207 && status != 404 {
		return nil, now, s.failure("PROPFIND", status, err)
	}
	return entries, now, nil
}

// A response is one element of a multistatus.
type response struct {
	Href       string `xml:"href"`
	Status     string `xml:"status"`
	Properties []struct {
		Status   string    `xml:"status"`
		Folder   *struct{} `xml:"prop>resourcetype>collection"`
		Size     string    `xml:"prop>getcontentlength"`
		Modified string    `xml:"prop>getlastmodified"`
	} `xml:"propstat"`
}

// parseListing fails rather than leave an entry out, since a root that is not
// listed would pass for one that was never written.
func parseListing(body io.Reader, children bool) ([]entry, error) {
	text, err := io.ReadAll(body)
	if err != nil {
		return nil, err
	}
	// A server that fails midway may close the list, and then add its complaint.
	if !strings.HasSuffix(strings.TrimSpace(string(text[max(0, len(text)-256):])), "multistatus>") {
		return nil, errors.New("the listing is cut short")
	}
	var listing struct {
		Responses []response `xml:"response"`
	}
	if err := xml.Unmarshal(text, &listing); err != nil {
		return nil, err
	}
	var entries []entry
	// The folder itself has the shortest path, whatever a proxy has made of them.
	self, shortest := 0, len(text)
	for _, r := range listing.Responses {
		if strings.Contains(r.Status, " 404") {
			continue
		}
		path, err := url.PathUnescape(strings.TrimRight(strings.TrimSpace(r.Href), "/"))
		if err != nil {
			return nil, err
		}
		e, err := r.entry(path[strings.LastIndexByte(path, '/')+1:])
		if err != nil {
			return nil, err
		}
		if len(path) < shortest {
			self, shortest = len(entries), len(path)
		}
		entries = append(entries, e)
	}
	if children && len(entries) > 0 {
		entries = slices.Delete(entries, self, self+1)
	}
	slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.name, b.name) })
	return entries, nil
}

func (r response) entry(name string) (entry, error) {
	e := entry{name: name, size: -1}
	for _, p := range r.Properties {
		if !strings.Contains(p.Status, " 200") {
			continue
		}
		if p.Folder != nil {
			return entry{name: name + "/"}, nil
		}
		if size, err := strconv.ParseInt(strings.TrimSpace(p.Size), 10, 64); err == nil {
			e.size = size
		}
		if modified, err := time.Parse(time.RFC1123, strings.TrimSpace(p.Modified)); err == nil {
			e.modified = modified
		}
	}
	if e.size < 0 || name == "" {
		return e, errors.New("the listing has a file with no name or size")
	}
	return e, nil
}
