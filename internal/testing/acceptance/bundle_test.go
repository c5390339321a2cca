//go:build external && linux

package acceptance

import (
	"debug/elf"
	"debug/macho"
	"debug/pe"
	"encoding/json"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lumics-mcp/lumics-mcp/internal/base/record"
	"github.com/lumics-mcp/lumics-mcp/internal/demo"
	"github.com/lumics-mcp/lumics-mcp/internal/install/clients"
	"github.com/lumics-mcp/lumics-mcp/internal/testing/servertest"
)

const resolveLaunch = `
const [library, dir, platform, form] = process.argv.slice(1);
const { getMcpConfigForManifest } = await import(library);
const manifest = JSON.parse((await import("node:fs")).readFileSync(dir + "/manifest.json"));
Object.defineProperty(process, "platform", { value: platform });
console.log(JSON.stringify(await getMcpConfigForManifest({ manifest, extensionPath: dir, systemDirs: {}, userConfig: JSON.parse(form), pathSeparator: "/" })));`

// unpacked is the released bundle as the official tool unpacks it, in a path with spaces.
type unpacked struct {
	t                     *testing.T
	dir, library, version string
}

func unpackBundle(t *testing.T) unpacked {
	dist, version := released(t)
	modules := npm(t, "@anthropic-ai/mcpb@2.1.2")
	m := newMachine(t).withPrograms()
	tool, dir := filepath.Join(modules, ".bin", "mcpb"), filepath.Join(m.home, "Claude Extensions", "lumics mcp")
	packed := filepath.Join(dist, "lumics-mcp_"+version+".mcpb")
	m.run(0, "", tool, "unpack", packed, dir)
	m.run(0, "", tool, "validate", filepath.Join(dir, "manifest.json"))
	if size := len(readFile(t, packed)); size > 60e6 {
		t.Errorf("the bundle is %d bytes", size)
	}
	return unpacked{t, dir, filepath.Join(modules, "@anthropic-ai", "mcpb", "dist", "index.js"), version}
}

// launch is what a host on a platform would start for a filled-in form.
func (u unpacked) launch(platform string, form servertest.Args) (entry clients.Entry) {
	resolved, _ := newMachine(u.t).withPrograms().run(0, "", "node", "--input-type=module", "-e", resolveLaunch, u.library, u.dir, platform, record.JSON(form))
	if err := json.Unmarshal([]byte(resolved), &entry); err != nil {
		u.t.Fatal(err, resolved)
	}
	return entry
}

func (u unpacked) start(m *machine, form servertest.Args) *mcp.ClientSession {
	entry := u.launch("linux", form)
	for name, value := range entry.Env {
		m = m.with(name + "=" + value)
	}
	return connect(u.t, m.command(entry.Command, entry.Args...), servertest.Legacy)
}

func TestBundleAnswers(t *testing.T) {
	u := unpackBundle(t)
	tenant := demo.New(demo.Options{Devices: 7})
	url := servertest.Listen(t, tenant)
	binaries, _ := filepath.Glob(filepath.Join(u.dir, "server", "*"))
	for _, c := range []struct {
		mode os.FileMode
		form servertest.Args
		want string
	}{
		{0o755, servertest.Args{"token": tenant.Token(), "base_url": url}, "7 devices"},
		{0o755, servertest.Args{"username": demo.Username, "password": demo.Password, "base_url": url}, "7 devices"},
		{0o644, servertest.Args{"token": tenant.Token(), "base_url": url}, "7 devices"},
		{0o755, servertest.Args{"username": demo.Username, "password": "a$$b", "base_url": url}, "garbles a password"},
		{0o755, servertest.Args{}, "not_configured: No Lumics credential is set. Add a token, or your email and password, in the extension's settings"},
	} {
		for _, file := range binaries {
			if err := os.Chmod(file, c.mode); err != nil {
				t.Fatal(err)
			}
		}
		session := u.start(newMachine(t), c.form)
		servertest.Contains(t, callText(t, session, "list_devices", nil), c.want)
		servertest.Contains(t, callText(t, session, "delete_device", nil), "LUMICS_READ_ONLY")
		if got := session.InitializeResult().ServerInfo.Version; got != u.version {
			t.Errorf("serverInfo has version %s, want %s", got, u.version)
		}
	}

	m := newMachine(t)
	m.run(0, tenant.Token(), binary, "login", "--token-stdin", "--store", "file", "--base-url", url)
	servertest.Contains(t, callText(t, u.start(m, servertest.Args{}), "list_devices", nil), "7 devices")
}

func TestBundleHoldsEachPlatformsFiles(t *testing.T) {
	u := unpackBundle(t)
	windows := u.launch("win32", servertest.Args{"token": "x"})
	if file, err := pe.Open(windows.Command); err != nil || file.Machine != pe.IMAGE_FILE_MACHINE_AMD64 || windows.Env["LUMICS_TOKEN"] != "x" {
		t.Errorf("Windows would start %+v: %v", windows, err)
	}
	for name, cpu := range map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64} {
		if file, err := elf.Open(filepath.Join(u.dir, "server", "lumics-mcp-linux-"+name)); err != nil || file.Machine != cpu || file.Section(".interp") != nil || file.Section(".symtab") != nil {
			t.Errorf("the %s binary is not static, stripped and for its CPU: %v", name, err)
		}
	}

	// The macOS command runs with a uname that says Darwin, and with exec made to print its program.
	mac := u.launch("darwin", servertest.Args{})
	script := "uname() { echo Darwin; }\n" + strings.Replace(readFile(t, mac.Args[0]), "exec ", "printf %s ", 1)
	chosen, _ := newMachine(t).run(0, "", mac.Command, "-c", script, mac.Args[0])
	if file, err := macho.OpenFat(chosen); err != nil || len(file.Arches) != 2 || file.Arches[0].Cpu+file.Arches[1].Cpu != macho.CpuAmd64+macho.CpuArm64 {
		t.Errorf("macOS would start %s: %v", chosen, err)
	}

	if icon, err := png.DecodeConfig(strings.NewReader(readFile(t, u.dir, "icon.png"))); err != nil || icon.Width != 512 || icon.Height != 512 {
		t.Errorf("the icon is %+v: %v", icon, err)
	}
	servertest.Contains(t, readFile(t, u.dir, "manifest.json")+readFile(t, u.dir, "LICENSE")+readFile(t, u.dir, "THIRD_PARTY_LICENSES.txt"),
		`"version": "`+u.version+`"`, "The lumics-mcp authors", "modelcontextprotocol/go-sdk/LICENSE")
}
