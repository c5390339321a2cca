// The host's page: the view in a sandboxed frame, behind the MCP Apps SDK's own bridge.
import { AppBridge, PostMessageTransport } from "@modelcontextprotocol/ext-apps/app-bridge";

// mount resolves when the view has finished its handshake.
window.mount = async (html, hostContext) => {
  const frame = document.createElement("iframe");
  frame.sandbox = "allow-scripts";
  frame.style = "display: block; width: 100%; height: 10px; border: 0";
  document.body.style.margin = 0;
  document.body.append(frame);

  const bridge = new AppBridge(null, { name: "test", version: "1" }, {}, { hostContext });
  window.bridge = bridge;
  bridge.onerror = (error) => console.error(`bridge: ${error}`);
  bridge.onsizechange = ({ height }) => (frame.style.height = `${height}px`);
  const initialized = new Promise((resolve) => (bridge.oninitialized = resolve));
  await bridge.connect(new PostMessageTransport(frame.contentWindow, frame.contentWindow));
  frame.srcdoc = html;
  await initialized;
  await bridge.sendToolInput({ arguments: {} });
};
