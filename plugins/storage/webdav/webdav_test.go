package main

import (
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"searchd/core/storage"
	"searchd/core/storage/storagetest"
	"searchd/host"
	"searchd/internal/testkit/check"
	"searchd/internal/testkit/testdav"
)

func create(t *testing.T, s storage.Store, key, body string) error {
	return s.Create(t.Context(), key, func(w io.Writer) error {
		_, err := io.WriteString(w, body)
		return err
	})
}

func read(t *testing.T, s storage.Store, key string, offset, length int64) (string, error) {
	body, err := s.Get(t.Context(), key, offset, length)
	if err != nil {
		return "", err
	}
	defer body.Close()
	text, err := io.ReadAll(body)
	return string(text), err
}

// A fault handles the requests of one method in the server's stead.
type fault struct {
	method string
	handle func(w http.ResponseWriter, r *http.Request, server http.Handler)
}

func answer(status int) func(http.ResponseWriter, *http.Request, http.Handler) {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { w.WriteHeader(status) }
}

// The cases share one plugin, which takes seconds to compile.
func TestOnARealServer(t *testing.T) {
	dav := testdav.Shared(t)
	server := &httputil.ReverseProxy{ErrorLog: log.New(io.Discard, "", 0), Rewrite: func(r *httputil.ProxyRequest) {
		r.Out.URL.Scheme, r.Out.URL.Host = "http", dav.Host
	}}
	var current atomic.Pointer[fault]
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if f := current.Load(); f != nil && f.method == r.Method {
			f.handle(w, r, server)
			return
		}
		server.ServeHTTP(w, r)
	}))
	defer proxy.Close()
	folder := "run " + strconv.FormatInt(time.Now().UnixNano(), 36)
	h, err := host.New(host.Options{Plugins: map[string]host.Plugin{"dav": {
		Module: "builtin:webdav", AllowHosts: []string{proxy.Listener.Addr().String()},
		Options: map[string]string{"url": proxy.URL + "/" + url.PathEscape(folder), "user": testdav.User},
		Secrets: map[string]string{"password": testdav.Password},
	}}})
	check.NoError(t, err)
	defer h.Close()
	opened := 0
	open := func(t *testing.T) storage.Store {
		t.Cleanup(func() { current.Store(nil) })
		opened++
		s, err := h.Store("dav", "store"+strconv.Itoa(opened))
		check.NoError(t, err)
		return s
	}
	uploaded := func(t *testing.T) []string {
		paths, err := filepath.Glob(filepath.Join(dav.Folder, folder, uploads, "*"))
		check.NoError(t, err)
		return paths
	}

	t.Run("Conformance", func(t *testing.T) { storagetest.Run(t, open) })

	t.Run("KeysStayText", func(t *testing.T) {
		s := open(t)
		keys := []string{"a b/%2e%2e/c?d#e", "a+b/<&>;=:~", "a~/%41"}
		for _, key := range keys {
			check.NoError(t, create(t, s, key, key))
		}
		found, err := s.List(t.Context(), "", "", 10)
		if !slices.EqualFunc(found, keys, func(o storage.Object, key string) bool { return o.Key == key }) {
			t.Errorf("got %v, %v; want %q", found, err, keys)
		}
	})

	t.Run("OnlyACertainFailureIsCalledOne", func(t *testing.T) {
		for name, c := range map[string]struct {
			fault
			// want is nil for an unknown outcome.
			want error
			body string
		}{
			"no room":   {fault{"PUT", answer(507)}, storage.ErrFull, "x"},
			"forbidden": {fault{"MOVE", answer(403)}, storage.ErrRefused, "x"},
			"a gateway": {fault{"MOVE", answer(504)}, nil, "x"},
			"a lost reply": {fault{"MOVE", func(_ http.ResponseWriter, r *http.Request, server http.Handler) {
				server.ServeHTTP(httptest.NewRecorder(), r)
				panic(http.ErrAbortHandler)
			}}, nil, "x"},
			"a dropped body": {fault{"PUT", func(w http.ResponseWriter, r *http.Request, server http.Handler) {
				_, _ = io.Copy(io.Discard, r.Body)
				r.Body, r.ContentLength = http.NoBody, 0
				server.ServeHTTP(w, r)
			}}, storage.ErrRefused, strings.Repeat("x", len(buffer))},
		} {
			s, before := open(t), uploaded(t)
			current.Store(&c.fault)
			err := create(t, s, "key", c.body)
			for _, certain := range []error{storage.ErrExists, storage.ErrFull, storage.ErrRefused} {
				if err == nil || errors.Is(err, certain) != errors.Is(c.want, certain) {
					t.Errorf("%s gave %v, want %v", name, err, c.want)
				}
			}
			if _, err := read(t, s, "key", 0, 1); c.want != nil && !errors.Is(err, storage.ErrNotFound) {
				t.Errorf("%s left an object: %v", name, err)
			}
			if after := uploaded(t); len(after) > len(before) {
				t.Errorf("%s left an upload: %v", name, after)
			}
		}
	})

	t.Run("SweepRemovesOnlyOldUploads", func(t *testing.T) {
		s := open(t)
		current.Store(&fault{"MOVE", func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			current.Store(&fault{"DELETE", answer(503)})
			w.WriteHeader(http.StatusBadGateway)
		}})
		if create(t, s, "key", "private") == nil {
			t.Fatal("the create succeeded")
		}
		for _, later := range []time.Duration{abandonAfter - time.Minute, abandonAfter + time.Minute} {
			current.Store(&fault{"PROPFIND", func(w http.ResponseWriter, r *http.Request, server http.Handler) {
				w.Header().Set("Date", time.Now().Add(later).UTC().Format(http.TimeFormat))
				reply := httptest.NewRecorder()
				server.ServeHTTP(reply, r)
				w.WriteHeader(reply.Code)
				_, _ = reply.Body.WriteTo(w)
			}})
			check.NoError(t, s.Sweep(t.Context()))
			kept := slices.ContainsFunc(uploaded(t), func(path string) bool {
				text, _ := os.ReadFile(path)
				return string(text) == "private"
			})
			if kept != (later < abandonAfter) {
				t.Errorf("after %v, kept is %v", later, kept)
			}
		}
	})

	t.Run("GetCopesWithAnIgnoredRangeAndReportsACutBody", func(t *testing.T) {
		s := open(t)
		check.NoError(t, create(t, s, "key", "0123456789"))
		current.Store(&fault{"GET", func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			r.Header.Del("Range")
			server.ServeHTTP(w, r)
		}})
		if got, err := read(t, s, "key", 2, 3); got != "234" || err != nil {
			t.Errorf("got %q, %v", got, err)
		}
		current.Store(&fault{"GET", func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			w.Header().Set("Content-Length", "10")
			_, _ = io.WriteString(w, "01234")
		}})
		if got, err := read(t, s, "key", 0, storage.ToEnd); err == nil {
			t.Errorf("half an object passed for a whole one: %q", got)
		}
	})

	t.Run("AServerWithoutLocksServes", func(t *testing.T) {
		s := open(t)
		current.Store(&fault{"LOCK", answer(http.StatusMethodNotAllowed)})
		check.NoError(t, create(t, s, "key", "first"))
		if err := create(t, s, "key", "second"); !errors.Is(err, storage.ErrExists) {
			t.Errorf("got %v", err)
		}
	})

	t.Run("AWrongPasswordNamesTheFix", func(t *testing.T) {
		s := open(t)
		current.Store(&fault{"PROPFIND", func(w http.ResponseWriter, r *http.Request, server http.Handler) {
			r.SetBasicAuth(testdav.User, "wrong")
			server.ServeHTTP(w, r)
		}})
		if _, err := s.List(t.Context(), "", "", 1); err == nil || !strings.Contains(err.Error(), "the secret password") {
			t.Errorf("got %v", err)
		}
	})
}

const listing = `<m:multistatus xmlns:m="DAV:">
<m:response><m:href>https://dav.example/d/a%20b</m:href>
<m:propstat><m:prop><m:resourcetype/><m:getcontentlength>7</m:getcontentlength></m:prop><m:status>HTTP/1.1 200 OK</m:status></m:propstat>
<m:propstat><m:prop><m:getlastmodified/></m:prop><m:status>HTTP/1.1 404 Not Found</m:status></m:propstat></m:response>
<m:response><m:href>https://dav.example/d</m:href>
<m:propstat><m:prop><m:resourcetype><m:collection/></m:resourcetype></m:prop><m:status>HTTP/1.1 200 OK</m:status></m:propstat></m:response>
</m:multistatus>`

func TestAListingIsWholeOrAnError(t *testing.T) {
	if got, err := parseListing(strings.NewReader(listing), true); err != nil || !slices.Equal(got, []entry{{name: "a b", size: 7}}) {
		t.Errorf("got %v, %v", got, err)
	}
	for _, bad := range []string{listing[:300], listing + "Internal Server Error", strings.Replace(listing, ">7<", "><", 1), "<html></html>"} {
		if got, err := parseListing(strings.NewReader(bad), true); err == nil {
			t.Errorf("%q gave %v", bad, got)
		}
	}
}

func FuzzEveryEntryOfAListingHasOneName(f *testing.F) {
	f.Add(listing)
	f.Fuzz(func(t *testing.T, text string) {
		entries, _ := parseListing(strings.NewReader(text), true)
		for _, e := range entries {
			if e.name == "" || strings.Contains(strings.TrimSuffix(e.name, "/"), "/") || e.size < 0 {
				t.Fatalf("it gave %+v", e)
			}
		}
	})
}
