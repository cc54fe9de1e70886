package config

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"searchd/cmd/searchd/internal/wire"
)

// A prefix leaves at least half of a scope's name to the partition.
var prefixForm = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,63}$`)

// A Feed is one [[feeds]] entry.
type Feed struct {
	// URL is a folder's path or a stream's URL, which may hold a password.
	URL         string
	ScopePrefix string
}

func (l *loader) readFeed(v value) error {
	var feed Feed
	err := l.feedSettings(&feed).read(v)
	switch {
	case err != nil:
		return err
	case feed.URL == "":
		return errors.New(`has no url; add a folder or a stream, such as url = "./journal" or "nats://host:4222/STREAM"`)
	case feed.ScopePrefix == "":
		return errors.New(`has no scope_prefix; add what the names of its scopes start with, such as scope_prefix = "chat-"`)
	}
	l.Feeds = append(l.Feeds, feed)
	return nil
}

func (c *Config) parseScopePrefix(prefix string) (string, error) {
	if !prefixForm.MatchString(prefix) {
		return "", fmt.Errorf("%s cannot start a scope's name; use 1 to 64 of a-z, 0-9, _ and -, starting with a letter or a digit", wire.Quote(prefix))
	}
	for _, earlier := range c.Feeds {
		if other := earlier.ScopePrefix; strings.HasPrefix(prefix, other) || strings.HasPrefix(other, prefix) {
			return "", fmt.Errorf("%q overlaps an earlier feed's %q, so both could write one scope; choose prefixes of which neither starts the other", prefix, other)
		}
	}
	return prefix, nil
}

func (l *loader) journalURL(text string) (string, error) {
	// No message quotes more than the scheme: the rest may hold a password.
	scheme, _, isURL := strings.Cut(text, "://")
	switch {
	case !isURL && !strings.HasPrefix(text, "nats:"):
		return l.path(text)
	case isURL && scheme != "nats" && scheme != "tls":
		return "", fmt.Errorf("a journal of the kind %s is not supported; give the path of a folder, or nats://host:4222/STREAM", wire.Quote(scheme))
	}
	if u, err := url.Parse(text); err != nil || u.Host == "" || strings.Trim(u.Path, "/") == "" {
		return "", errors.New("a stream is written nats://host:4222/STREAM")
	}
	return text, nil
}
