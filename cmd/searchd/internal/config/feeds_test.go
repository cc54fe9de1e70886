package config

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func feedsOf(text string) ([]Feed, error) {
	c := defaults()
	err := c.readFile(filepath.Join("etc", "searchd.toml"), text, func(string) (string, bool) { return "", false })
	return c.Feeds, err
}

func feedEntry(url, prefix string) string {
	return "[[feeds]]\nurl = '" + url + "'\nscope_prefix = '" + prefix + "'\n"
}

func TestFeedsNameFoldersBesideTheFileAndStreams(t *testing.T) {
	got, err := feedsOf(feedEntry("./journal", "chat-") + feedEntry("nats://127.0.0.1:4222/TURNS", "chats-"))
	want := []Feed{{filepath.Join("etc", "journal"), "chat-"}, {"nats://127.0.0.1:4222/TURNS", "chats-"}}
	if err != nil || !slices.Equal(got, want) {
		t.Fatalf("got %v, %v", got, err)
	}
}

func TestBadFeedIsRefusedWithItsLineAndNoPassword(t *testing.T) {
	for text, want := range map[string]string{
		feedEntry("a", "chat-") + feedEntry("b", "chat-eu-"): `:6: feeds[1].scope_prefix: "chat-eu-" overlaps`,
		feedEntry("a", "chat-") + feedEntry("b", "ch"):       `:6: feeds[1].scope_prefix: "ch" overlaps`,
		feedEntry("a", "Chat"):                               "cannot start a scope's name",
		feedEntry("a", ""):                                   "cannot start a scope's name",
		feedEntry("kafka://me:hunter2@localhost/t", "c"):     `kind "kafka" is not supported`,
		feedEntry("nats://me:hunter2@localhost", "c"):        "nats://host:4222/STREAM",
		"[[feeds]]\nurl = 'a'":                               ":1: feeds[0]: has no scope_prefix",
		"[[feeds]]\nscope_prefix = 'a'":                      "has no url",
		"[feeds]\nurl = 'a'":                                 "start each with [[feeds]]",
	} {
		if _, err := feedsOf(text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s\ngot %v, want %s", text, err, want)
		}
	}
}
