package config

import "slices"

// FieldType is a kind of field in the bundle's form.
type FieldType string

// The field types.
const (
	Text       FieldType = "string"
	Switch     FieldType = "boolean"
	FileChoice FieldType = "file"
)

// Form is how the bundle's form shows a setting to an operator.
type Form struct {
	Type        FieldType
	Title, Help string
	// On is a Switch's default.
	On bool
}

// FormSetting is a setting with its field.
type FormSetting struct {
	Setting
	Form Form
}

// FormSettings returns the settings that the bundle's form has, in its order.
func FormSettings() []FormSetting {
	field := func(name string, form Form) FormSetting {
		return FormSetting{Settings[slices.IndexFunc(Settings, func(s Setting) bool { return s.Name == name })], form}
	}
	return []FormSetting{
		field("TOKEN", Form{Type: Text, Title: "Lumics token", Help: "Sign in to Lumics in your browser, open " + DefaultBaseURL + "/me/token and paste all that it shows. It lasts a day. A token is all that you need."}),
		field("USERNAME", Form{Type: Text, Title: "Or: email", Help: "With your password, instead of a token. The extension then signs in as needed, so nothing expires. Not for single sign-on."}),
		field("PASSWORD", Form{Type: Text, Title: "Password", Help: "Only with an email."}),
		field("READ_ONLY", Form{Type: Switch, On: true, Title: "Read only", Help: "Turn this off to let the assistant add, edit and delete records."}),
		field("COMPANY_ID", Form{Type: Text, Title: "Company id", Help: "Leave it empty to use your own company."}),
		field("BASE_URL", Form{Type: Text, Title: "Lumics API address", Help: "Leave it empty for " + DefaultBaseURL + "."}),
		field("PROXY", Form{Type: Text, Title: "Proxy", Help: "Only if your network needs one, such as http://proxy.example.com:8080."}),
		field("CA_FILE", Form{Type: FileChoice, Title: "Certificate authority file", Help: "A PEM file, only if your network inspects TLS."}),
		field("ALLOW_CROSS_COMPANY", Form{Type: Switch, Title: "Allow other companies", Help: "Lets the assistant work in any company that your user can see."}),
		field("ENABLE_BATCH_UPDATE", Form{Type: Switch, Title: "Allow bulk changes", Help: "Lets the assistant change up to 200 devices at once."}),
		field("ENABLE_TOKEN_REVOCATION", Form{Type: Switch, Title: "Allow revoking tokens", Help: "Lets the assistant end every API token of your user."}),
	}
}
