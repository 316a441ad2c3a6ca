/** This function exists only in a VS Code webview. */
declare function acquireVsCodeApi(): {
  getState(): object | undefined;
  setState(state: object): void;
  postMessage(message: object): void;
};
