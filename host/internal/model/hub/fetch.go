package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

const maxRedirects = 10

// A digest is Git's SHA-1 for a small file, and SHA-256 for a large one.
var digestPattern = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)

var transport = &http.Transport{
	Proxy:              http.ProxyFromEnvironment,
	DialContext:        (&net.Dialer{Timeout: 8 * time.Second}).DialContext,
	IdleConnTimeout:    10 * time.Second,
	DisableCompression: true,
}

// Fetch asks the hub for a file, so that Path has an answer for it. An error is
// one line that names the cause and the fix.
func (r *Repo) Fetch(ctx context.Context, file string) error {
	if _, err := r.Path(file); !errors.Is(err, ErrNotCached) {
		return nil
	}
	if _, err := r.Path(weightsFile); err == nil && file == promptsFile {
		r.withoutPrompts.Store(r.attempt(ctx, file) != nil && ctx.Err() == nil)
		return ctx.Err()
	}
	return r.withRetries(ctx, func() error { return r.attempt(ctx, file) })
}

// Release 1 fetched a model's weights, but never its prompts. Such a model must go on working
// with no network, so it does without them for as long as the hub does not answer.
const (
	weightsFile = "model.safetensors"
	promptsFile = "config_sentence_transformers.json"
)

func (r *Repo) attempt(ctx context.Context, file string) error {
	if r.settings.Offline {
		return fmt.Errorf("%s is not in the cache and HF_HUB_OFFLINE is set; unset it, or set the option model to a folder", file)
	}
	r.removeLeftovers()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(r.settings.Stall, func() { cancel(fmt.Errorf("nothing came for %s", r.settings.Stall)) })
	defer stall.Stop()

	pinned := r.pinned()
	a, err := r.head(ctx, cmp.Or(pinned, r.revision), file)
	if err != nil {
		return err
	}
	if pinned != "" && a.commit != "" && a.commit != pinned {
		return fmt.Errorf("%s sent %s from another commit than %s; check HF_ENDPOINT", r.host(), file, pinned)
	}
	commit := cmp.Or(pinned, a.commit)
	switch {
	case a.status == http.StatusNotFound && commit != "" && r.lacksOnlyTheFile(ctx, a, commit):
		err = r.publishText(filepath.Join(r.dir, ".no_exist", commit, file), "")
	case a.status >= http.StatusBadRequest:
		return r.statusError(a.status, a.header, file)
	case commit == "" || !digestPattern.MatchString(a.digest):
		return fmt.Errorf("%s sent %s without a commit and a digest, so it is not a model hub; check HF_ENDPOINT and any proxy", r.host(), file)
	default:
		err = r.store(ctx, a.digest, commit, file, stall)
	}
	if err != nil {
		return err
	}
	return r.pin(commit)
}

// A fileInfo is what the hub says about a file.
type fileInfo struct {
	status               int
	commit, digest, code string
	header               http.Header
}

// head is a separate request from the download, since some mirrors describe a file only
// in answer to HEAD. The hub itself describes it in a redirect to its store.
func (r *Repo) head(ctx context.Context, revision, file string) (fileInfo, error) {
	res, err := r.request(ctx, http.MethodHead, revision, file, 0)
	if err != nil {
		return fileInfo{}, err
	}
	defer res.Body.Close()
	digest := cmp.Or(res.Header.Get("X-Linked-Etag"), res.Header.Get("Etag"))
	a := fileInfo{status: res.StatusCode, header: res.Header, code: res.Header.Get("X-Error-Code"), digest: strings.Trim(strings.TrimPrefix(digest, "W/"), `"`)}
	for hop := res; hop != nil && a.commit == ""; hop = hop.Request.Response {
		a.commit = commitPattern.FindString(hop.Header.Get("X-Repo-Commit"))
	}
	return a, nil
}

// request asks for a file from an offset.
func (r *Repo) request(ctx context.Context, method, revision, file string, offset int64) (*http.Response, error) {
	path := "/" + r.name + "/resolve/" + url.PathEscape(revision) + "/" + (&url.URL{Path: file}).EscapedPath()
	req, err := http.NewRequestWithContext(ctx, method, r.settings.Endpoint+path, nil)
	if err != nil || req.URL.Host == "" {
		return nil, errors.New("HF_ENDPOINT is not a URL; write it as https://host")
	}
	req.Header.Set("User-Agent", "searchd")
	req.Header.Set("Accept-Encoding", "identity")
	if offset > 0 {
		req.Header.Set("Range", fmt.Sprintf("bytes=%d-", offset))
	}
	if r.settings.Token != "" {
		req.Header.Set("Authorization", "Bearer "+r.settings.Token)
	}
	client := http.Client{Transport: transport, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if len(via) > maxRedirects {
			return errors.New("too many redirects")
		}
		if method == http.MethodHead && next.Response.Header.Get("X-Linked-Etag") != "" {
			return http.ErrUseLastResponse
		}
		// By itself net/http would pass the token to subdomains and other ports.
		if next.URL.Scheme != req.URL.Scheme || next.URL.Host != req.URL.Host {
			next.Header.Del("Authorization")
		}
		return nil
	}}
	res, err := client.Do(req)
	if err != nil {
		return nil, r.networkError(ctx, file, err)
	}
	return res, nil
}

// lacksOnlyTheFile tells a missing file from a missing model or commit. The
// difference is cached for good, and mirrors answer both with a bare 404.
func (r *Repo) lacksOnlyTheFile(ctx context.Context, a fileInfo, commit string) bool {
	if a.code != "" {
		return a.code == "EntryNotFound"
	}
	entries, _ := os.ReadDir(filepath.Join(r.dir, "snapshots", commit))
	for _, entry := range entries {
		if !entry.IsDir() {
			known, err := r.head(ctx, commit, entry.Name())
			return err == nil && known.status < http.StatusBadRequest
		}
	}
	return false
}

// host names the endpoint without any password in it.
func (r *Repo) host() string {
	if u, err := url.Parse(r.settings.Endpoint); err == nil {
		return u.Host
	}
	return "the hub"
}

func (r *Repo) networkError(ctx context.Context, file string, err error) error {
	// The URL of a redirect is long, and signed.
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	return fmt.Errorf("cannot fetch %s from %s (%w); check the network, set HF_ENDPOINT to a mirror, or set the option model to a folder",
		file, r.host(), cmp.Or(context.Cause(ctx), err))
}

func (r *Repo) statusError(status int, header http.Header, file string) error {
	fix := "try again later"
	switch status {
	case http.StatusUnauthorized, http.StatusForbidden:
		fix = "check the model's name, and set HF_TOKEN to a token that may read it"
	case http.StatusNotFound:
		fix = "check the model's name and revision"
	}
	err := fmt.Errorf("%s answered %d %s for %s; %s", r.host(), status, http.StatusText(status), file, fix)
	if mayPass(status) {
		return &passingError{error: err, header: header}
	}
	return err
}
