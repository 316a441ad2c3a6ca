// Shows the prompt that wrote each line of a source file beside that line. The server finds and formats the prompts.

import * as vscode from "vscode";
import { busy, showError, type Connection } from "./connection";

interface Prompt {
  label: string;
  likely: boolean;
  turn: string;
  hover: string;
  lines: number[];
}

interface Answer {
  prompts: Prompt[];
  remark: string;
}

/** The index is the 0-based line number. */
type Prompts = (Prompt | undefined)[];

const PAUSE_MS = 400;
const REMARK_MS = 8000;
const COLUMN = "36ch";
const DITTO = "│";
/** A longer run names its prompt again, so that the name is never more than a screen away. */
const LONGEST_RUN = 50;

export class Margin {
  private readonly shown = new Map<vscode.TextDocument, Prompts>();
  private readonly timers = new Map<vscode.TextDocument, NodeJS.Timeout>();
  private readonly style = vscode.window.createTextEditorDecorationType({
    before: {
      color: new vscode.ThemeColor("editorCodeLens.foreground"),
      backgroundColor: new vscode.ThemeColor("editorWidget.background"),
      width: COLUMN,
      height: "100%",
      margin: "0 1ch -1px 0",
      // The API has no property for overflow, so the CSS is appended to this one.
      textDecoration: "none; overflow: hidden; text-overflow: ellipsis; white-space: pre; vertical-align: top",
    },
  });

  constructor(
    context: vscode.ExtensionContext,
    private readonly connection: Connection,
  ) {
    context.subscriptions.push(
      this.style,
      vscode.workspace.onDidChangeTextDocument((change) => this.follow(change)),
      vscode.workspace.onDidCloseTextDocument((document) => this.shown.delete(document)),
      vscode.window.onDidChangeVisibleTextEditors((editors) => editors.forEach(({ document }) => this.draw(document))),
    );
  }

  async toggle(): Promise<void> {
    const document = vscode.window.activeTextEditor?.document;
    if (document?.uri.scheme !== "file") {
      throw new Error("Prompts are shown beside the lines of a saved file. Open one.");
    }
    if (this.shown.delete(document)) {
      return this.draw(document);
    }
    this.shown.set(document, []);
    const answer = await busy(this.ask(document)).catch((error: unknown) => {
      this.shown.delete(document);
      throw error;
    });
    if (answer.prompts.length) {
      vscode.window.setStatusBarMessage(answer.remark, REMARK_MS);
    } else {
      this.shown.delete(document);
      this.draw(document);
      void vscode.window.showInformationMessage(answer.remark);
    }
  }

  private async ask(document: vscode.TextDocument): Promise<Answer> {
    const { version } = document;
    const params = { uri: document.uri.toString(), text: document.getText() };
    const answer = await this.connection.request<Answer>("pi-lsp/linePrompts", params);
    if (this.shown.has(document) && document.version === version) {
      const prompts: Prompts = new Array<undefined>(document.lineCount).fill(undefined);
      answer.prompts.forEach((prompt) => prompt.lines.forEach((line) => (prompts[line] = prompt)));
      this.shown.set(document, prompts);
      this.draw(document);
    }
    return answer;
  }

  /** Until the server answers, edited lines have no prompt, and the other lines keep theirs as they move. */
  private follow({ document, contentChanges }: vscode.TextDocumentChangeEvent): void {
    let prompts = this.shown.get(document);
    if (!prompts || !contentChanges.length) {
      return;
    }
    for (const { range, text } of contentChanges) {
      const touched = new Array<undefined>(text.split("\n").length).fill(undefined);
      prompts = [...prompts.slice(0, range.start.line), ...touched, ...prompts.slice(range.end.line + 1)];
    }
    this.shown.set(document, prompts);
    this.draw(document);
    clearTimeout(this.timers.get(document));
    const askAgain = () => {
      this.timers.delete(document);
      if (this.shown.has(document)) {
        this.ask(document).catch(showError);
      }
    };
    this.timers.set(document, setTimeout(askAgain, PAUSE_MS));
  }

  private draw(document: vscode.TextDocument): void {
    for (const editor of vscode.window.visibleTextEditors.filter((one) => one.document === document)) {
      editor.setDecorations(this.style, decorations(document, this.shown.get(document) ?? []));
    }
  }
}

/** Builds a column before the text, where long lines cannot push it out of sight. Every line gets a cell. */
function decorations(document: vscode.TextDocument, prompts: Prompts): vscode.DecorationOptions[] {
  const cells = cellsOf(document, prompts.slice(0, document.lineCount));
  return cells.map((contentText, line) => {
    const prompt = prompts[line];
    const hoverMessage = prompt && new vscode.MarkdownString(prompt.hover);
    if (hoverMessage) {
      hoverMessage.isTrusted = { enabledCommands: ["pi-lsp.page"] };
    }
    const before = { contentText, fontStyle: prompt?.likely && contentText !== DITTO ? "italic" : "normal" };
    return { range: new vscode.Range(line, 0, line, 0), hoverMessage, renderOptions: { before } };
  });
}

/** Names a prompt once for a run of lines, and rules the rest. Blank lines have no prompt, and do not end a run. */
function cellsOf(document: vscode.TextDocument, prompts: Prompts): string[] {
  const cells = prompts.map(() => " ");
  let previous = -1;
  let named = 0;
  prompts.forEach((prompt, line) => {
    if (document.lineAt(line).isEmptyOrWhitespace) {
      return;
    }
    const above = prompts[previous];
    if (prompt && prompt.turn === above?.turn && prompt.likely === above.likely) {
      cells.fill(DITTO, previous + 1, line + 1);
    }
    if (prompt && (cells[line] !== DITTO || line - named >= LONGEST_RUN)) {
      cells[line] = prompt.label;
      named = line;
    }
    previous = line;
  });
  return cells;
}
