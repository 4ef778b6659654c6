package transport

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// maxArgument is below what Linux takes as one argument or variable.
const maxArgument = 120 << 10

// fill gives the command each value twice: for {name} in its words, and as
// RCABENCH_NAME. The variables of the spec have a {name} too, in lower case. base is
// the URL of the trial's server, and dir a folder for its files.
func (a *commandAgent) fill(base, dir string, task Task) (command, error) {
	options := []byte("{}")
	if a.spec.Options != nil {
		var err error
		if options, err = json.Marshal(a.spec.Options); err != nil {
			return command{}, err
		}
	}
	instructions := a.manner.instructions(a.spec.mode(), task)
	values := map[string]string{
		"task":           clip(strings.ReplaceAll(instructions, "\x00", ""), maxArgument),
		"task_file":      filepath.Join(dir, "task.txt"),
		"mcp_url":        base + "/mcp",
		"mcp_config":     filepath.Join(dir, "mcp.json"),
		"report_url":     base + "/report",
		"model":          a.spec.Model,
		"model_endpoint": a.spec.Endpoint,
		"max_rounds":     strconv.Itoa(a.spec.MaxRounds),
		"options":        string(options),
	}
	var pairs, env []string
	for name, value := range values {
		pairs = append(pairs, "{"+name+"}", value)
		env = append(env, "RCABENCH_"+strings.ToUpper(name)+"="+value)
	}
	for _, variable := range a.spec.Env {
		name, value, _ := strings.Cut(variable, "=")
		pairs = append(pairs, "{"+strings.ToLower(name)+"}", value)
	}
	replacer := strings.NewReplacer(pairs...)
	filled := func(words []string) []string {
		words = slices.Clone(words)
		for i, word := range words {
			words[i] = replacer.Replace(word)
		}
		return words
	}
	servers := fmt.Appendf(nil, `{"mcpServers": {"rcabench": {"type": "http", "url": %q}}}`, values["mcp_url"])
	err := errors.Join(
		os.WriteFile(values["mcp_config"], servers, 0o600),
		os.WriteFile(values["task_file"], []byte(instructions), 0o600))
	return command{argv: filled(a.command.argv), env: append(filled(a.command.env), env...)}, err
}
