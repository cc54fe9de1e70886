package testenv

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// Models ends the test unless it may download the named models and the hub serves them.
// With HF_HUB_OFFLINE they must be in the cache instead. It returns the variables with
// which another process shares this user's cache and reaches the same hub.
func Models(t testing.TB, names ...string) (env []string) {
	t.Helper()
	if os.Getenv(pythonVariable) == "" {
		missing(t, "downloads models, which setting "+pythonVariable+" allows")
	}
	home := cmp.Or(os.Getenv("HF_HOME"), filepath.Join(cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(os.Getenv("HOME"), ".cache")), "huggingface"))
	cache := cmp.Or(os.Getenv("HF_HUB_CACHE"), filepath.Join(home, "hub"))
	hub := strings.TrimRight(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/")
	offline := slices.Contains([]string{"1", "on", "yes", "true"}, strings.ToLower(os.Getenv("HF_HUB_OFFLINE")))
	for _, name := range names {
		if offline {
			require(t, name+" in "+cache, func() error { return findCachedModel(cache, name) })
		} else {
			require(t, name+" from "+hub, func() error { return askHub(hub, name) })
		}
	}
	env = []string{"HF_HOME=" + home}
	for _, name := range []string{"HF_HUB_CACHE", "HF_HUB_OFFLINE", "HF_HUB_DOWNLOAD_TIMEOUT", "HF_ENDPOINT", "HTTPS_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR"} {
		if value := os.Getenv(name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	return env
}

func findCachedModel(cache, name string) error {
	_, err := os.Stat(filepath.Join(cache, "models--"+strings.ReplaceAll(name, "/", "--"), "snapshots"))
	return err
}

func askHub(hub, name string) error {
	client := http.Client{Timeout: time.Minute, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	answer, err := client.Head(hub + "/" + name + "/resolve/main/config.json")
	if err != nil {
		return err
	}
	defer answer.Body.Close()
	// A proxy's or a portal's page has no commit.
	if answer.StatusCode >= http.StatusBadRequest || answer.Header.Get("X-Repo-Commit") == "" {
		return fmt.Errorf("it answered %s, and not with the model", answer.Status)
	}
	return nil
}
