package clients

import "fmt"

// shape is how a client spells an entry.
type shape struct {
	command, env string // The names of those keys.
	// extras are the other keys of a new entry.
	extras func(m Machine, name string) object
}

var (
	plain = shape{"command", "env", func(Machine, string) object { return nil }}
	typed = shape{"command", "env", func(Machine, string) object { return object{{"type", "stdio"}} }}
	cline = shape{"command", "env", func(Machine, string) object { return object{{"disabled", false}} }}
	goose = shape{"cmd", "envs", func(_ Machine, name string) object {
		return object{{"name", name}, {"type", "stdio"}, {"envs", object{}}, {"enabled", true}, {"timeout", 300}}
	}}
	codex = shape{"command", "env", func(m Machine, _ string) object {
		if m.OS == "darwin" || m.OS == "windows" {
			return nil
		}
		// Codex clears the environment, and these lead to the keyring.
		return object{{"env_vars", []string{"DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR"}}}
	}}
)

// newEntry gives the keys of a new entry.
func (s shape) newEntry(m Machine, e Entry) object {
	fields := object{{s.command, e.Command}, {"args", append([]string{}, e.Args...)}}
	if len(e.Env) > 0 {
		fields = append(fields, field{s.env, objectOf(e.Env)})
	}
	for _, extra := range s.extras(m, e.Name) {
		if extra.key != s.env || len(e.Env) == 0 {
			fields = append(fields, extra)
		}
	}
	return fields
}

// read interprets a decoded entry. Its Command is empty unless it is a stdio entry.
func (s shape) read(name string, value any) Entry {
	fields, _ := value.(table)
	command := fields[s.command]
	if nested, ok := command.(table); ok { // Zed's older form.
		fields = nested
		command = nested["path"]
	}
	e := Entry{Name: name, Args: stringsOf(fields["args"])}
	e.Command, _ = command.(string)
	if env, _ := fields[s.env].(table); len(env) > 0 {
		e.Env = map[string]string{}
		for key, value := range env {
			if value != nil {
				e.Env[key] = fmt.Sprint(value)
			}
		}
	}
	return e
}

func stringsOf(value any) []string {
	items, _ := value.([]any)
	var all []string
	for _, item := range items {
		all = append(all, fmt.Sprint(item))
	}
	return all
}
