package importer

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// withheld stands for a value that is named as a credential is.
const withheld = "(withheld)"

var (
	secretKey = regexp.MustCompile(`(?i)(authorization|cookie|password|passwd|secret|token|api[-_.]?key)$`)
	// People name the variables of a container more freely than attributes.
	secretVariable = regexp.MustCompile(`(?i)passw|secret|credential|(pass|pwd|token|key|auth|dsn)$`)
	urlPassword    = regexp.MustCompile(`([^\s:/@]*:)[^\s/@]+@`)
)

// isSecret reports whether a tag or label is named as a credential is.
func (c *collector) isSecret(key string) bool {
	secret, known := c.secrets[key]
	if known {
		return secret
	}
	secret = secretKey.MatchString(key)
	if secret {
		c.report.warn("left out the attribute %q, which may hold a secret", key)
	}
	if secret || len(c.secrets) < 10_000 {
		c.secrets[strings.Clone(key)] = secret
	}
	return secret
}

// keepable removes the labels that are empty or may hold a secret. It returns nil for none.
func (c *collector) keepable(labels map[string]string) map[string]string {
	maps.DeleteFunc(labels, func(key, value string) bool { return value == "" || c.isSecret(key) })
	if len(labels) == 0 {
		return nil
	}
	return labels
}

// variableValue returns what a case may keep of an environment variable or an option.
func variableValue(name, value string) string {
	if value != "" && secretVariable.MatchString(name) {
		return withheld
	}
	return urlPassword.ReplaceAllString(value, "${1}"+withheld+"@")
}

func withoutSecretArguments(arguments []string) []string {
	kept := slices.Clone(arguments)
	for i, argument := range arguments {
		name, value, assigns := strings.Cut(argument, "=")
		switch {
		case assigns:
			kept[i] = variableValue("", name) + "=" + variableValue(name, value)
		case i > 0 && strings.HasPrefix(arguments[i-1], "-") && !strings.Contains(arguments[i-1], "="):
			kept[i] = variableValue(arguments[i-1], argument)
		default:
			kept[i] = variableValue("", argument)
		}
	}
	return kept
}

// dropSecrets takes out of a manifest the values that are named as credentials are, and
// the copies of itself that it holds.
func dropSecrets(value any) {
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			dropSecrets(element)
		}
	case map[string]any:
		delete(value, "managedFields")
		delete(value, "kubectl.kubernetes.io/last-applied-configuration")
		name, _ := value["name"].(string)
		if text, ok := value["value"].(string); ok {
			value["value"] = variableValue(name, text)
		}
		for key, member := range value {
			if list, ok := member.([]any); ok && (key == "args" || key == "command") {
				arguments := make([]string, len(list))
				for i := range list {
					arguments[i], _ = list[i].(string)
				}
				value[key] = withoutSecretArguments(arguments)
			}
			dropSecrets(member)
		}
	}
}
