-- Implements `:PiLsp NAME [WORDS]`. Each subcommand finds its session and passes that to the server.

local actions = require("pi-lsp.actions")
local pickers = require("pi-lsp.pickers")
local server = require("pi-lsp.server")
local ui = require("pi-lsp.ui")

---@alias pi_lsp.Subcommand fun(words: string, lines: { first: integer, last: integer, is_given: boolean })

local M = {}

local LINES_ABOVE = 3

---The words select the session. Without words, the session at the cursor is used.
---@param action pi_lsp.OnPlace
---@return pi_lsp.Subcommand
local function in_session(action)
  return function(words)
    if words == "" then
      pickers.at_cursor_or_picked(action)
    else
      pickers.session(words, action)
    end
  end
end

---@param view string
---@return pi_lsp.Subcommand
local function session_view(view)
  return in_session(function(place)
    actions.view({ uri = place.uri, view = view })
  end)
end

---@type pi_lsp.OnPlace
local function dialogue(place)
  actions.view({ uri = place.uri, view = "dialogue", entry = place.entry })
end

---@type pi_lsp.OnPlace
local function trace(place)
  actions.view({ uri = place.uri, view = "trace", reveal = place.entry })
end

---@type pi_lsp.Subcommand
local function sessions(words)
  pickers.session(words, dialogue)
end

---@param first integer
---@param last integer
---@return string
local function text_of(first, last)
  return table.concat(vim.api.nvim_buf_get_lines(0, math.max(0, first - 1), last, true), "\n")
end

---With a range, it looks for those lines, such as an error in a terminal.
---@type pi_lsp.Subcommand
local function recall(words, lines)
  if words ~= "" or lines.is_given then
    pickers.hit(words ~= "" and words or text_of(lines.first, lines.last), dialogue)
    return
  end
  vim.ui.input({ prompt = "Words that you remember: " }, function(typed)
    vim.cmd.redraw()
    if typed and vim.trim(typed) ~= "" then
      pickers.hit(typed, dialogue)
    end
  end)
end

---Sends the lines' text and the lines above, since the saved file may have them elsewhere or not at all.
---@type pi_lsp.Subcommand
local function blame(_, lines)
  if vim.bo.buftype ~= "" or vim.api.nvim_buf_get_name(0) == "" then
    ui.warn("Blame needs a file. Open one, and put the cursor on the line.")
    return
  end
  local args = { uri = vim.uri_from_bufnr(0), view = "blame" }
  local is_whole_file = lines.first == 1 and lines.last == vim.api.nvim_buf_line_count(0)
  if not is_whole_file then
    args.line = lines.first
    args.text = text_of(lines.first, lines.last)
    args.above = text_of(lines.first - LINES_ABOVE, lines.first - 1)
  end
  actions.view(args)
end

---Only the user can enter Neovim's temporary folder, and Neovim removes it on exit.
---@type pi_lsp.OnPlace
local function reader(place)
  local args = {
    uri = place.uri,
    format = "html",
    destination = vim.fn.tempname() .. ".html",
    -- Only the user sees this page, so nothing is masked or left out.
    redact = false,
    allBranches = true,
    thinking = true,
  }
  server.command("export", args, function(page)
    ui.open_in_browser(page.path)
  end)
end

---@type pi_lsp.OnPlace
local function reference(place)
  actions.copyReference({ uri = place.uri })
end

---@param params { uri: string, entry: string, wholeTurn: boolean }
local function choose_fork(params)
  server.request("pi-lsp/forks", params, function(forks)
    if #forks.items == 0 then
      actions.fork({ uri = params.uri, entry = params.entry }) -- the server's error says why it cannot fork
      return
    end
    ui.pick("How to fork", forks.items, function(how)
      actions.fork(vim.tbl_extend("error", { uri = params.uri }, how.given))
    end)
  end)
end

---@type pi_lsp.OnPlace
local function fork(place)
  if place.entry then
    choose_fork({ uri = place.uri, entry = place.entry, wholeTurn = false })
    return
  end
  pickers.turn("Fork at which turn?", place.uri, function(entry)
    choose_fork({ uri = place.uri, entry = entry, wholeTurn = true })
  end)
end

---@type pi_lsp.OnPlace
local function repair(place)
  actions.fork({ uri = place.uri, repair = true })
end

---@type pi_lsp.OnPlace
local function resume(place)
  actions.resume({ uri = place.uri })
end

---@param args table
local function export_after_confirming(args)
  if not vim.uv.fs_stat(args.destination) then
    server.command("export", args)
    return
  end
  local function replace()
    server.command("export", vim.tbl_extend("error", args, { overwrite = true }))
  end
  ui.offer(args.destination .. " already exists.", "Replace it?", { { label = "Replace it", run = replace } })
end

---@type pi_lsp.OnPlace
local function export(place)
  server.request("pi-lsp/exports", { uri = place.uri }, function(exports)
    ui.pick("What to export", exports.items, function(what)
      local name = exports.name .. (what.given.redact and "-masked" or "")
      local proposal = ("~/%s.%s"):format(name, what.given.format == "html" and "html" or "md")
      vim.ui.input({ prompt = "Export to: ", default = proposal, completion = "file" }, function(path)
        vim.cmd.redraw()
        if path and path ~= "" then
          local where = { uri = place.uri, destination = vim.fn.fnamemodify(path, ":p") }
          export_after_confirming(vim.tbl_extend("error", where, what.given))
        end
      end)
    end)
  end)
end

---@type pi_lsp.Subcommand
local function secrets()
  actions.view({ view = "check", secrets = true })
end

---@type pi_lsp.Subcommand
local function recurring()
  actions.view({ view = "review", recurring = true })
end

---@param title string
---@param params { branches: boolean }
local function pick_commits(title, params)
  server.request("pi-lsp/commits", params, function(offered)
    if offered.thisBranch then
      actions.view(offered.thisBranch)
      return
    end
    local rows = vim.list_slice(offered.items, 1, math.min(#offered.items, ui.room_for_rows()))
    ui.pick(title, rows, function(chosen)
      actions.view(chosen.given)
    end)
  end)
end

---@type pi_lsp.Subcommand
local function branch(words)
  if words == "" then
    pick_commits("Review which branch?", { branches = true })
  else
    actions.view({ view = "review", commits = words })
  end
end

---Without words, it takes the hash at the cursor, as in a log or a blame.
---@type pi_lsp.Subcommand
local function commit(words)
  local has_word, word = pcall(vim.fn.expand, "<cword>")
  local at_cursor = has_word and word:match("^%x%x%x%x%x%x%x+$") or ""
  if words == "" and at_cursor == "" then
    pick_commits("Which commit?", { branches = false })
  else
    actions.view({ view = "review", commits = words ~= "" and words or at_cursor })
  end
end

---@type pi_lsp.OnPlace
local function compare(place)
  server.request("pi-lsp/comparisons", place, function(offered)
    local another = { label = "Another session…" }
    ui.pick("Compare with what?", vim.list_extend(offered.items, { another }), function(chosen)
      if chosen.given then
        actions.compare(vim.tbl_extend("error", { uri = place.uri }, chosen.given))
        return
      end
      pickers.session("", function(other)
        actions.compare({ uri = place.uri, other = vim.uri_to_fname(other.uri) })
      end)
    end)
  end)
end

---The subcommands are offered in this order, with the common ones first.
---@type { name: string, run: pi_lsp.Subcommand }[]
local SUBCOMMANDS = {
  { name = "sessions", run = sessions },
  { name = "recall", run = recall },
  { name = "blame", run = blame },
  { name = "branch", run = branch },
  { name = "commit", run = commit },
  { name = "reader", run = in_session(reader) },
  { name = "dialogue", run = in_session(dialogue) },
  { name = "trace", run = in_session(trace) },
  { name = "review", run = session_view("review") },
  { name = "recurring", run = recurring },
  { name = "reference", run = in_session(reference) },
  { name = "fork", run = in_session(fork) },
  { name = "compare", run = in_session(compare) },
  { name = "resume", run = in_session(resume) },
  { name = "raw", run = in_session(actions.open) },
  { name = "changes", run = session_view("changes") },
  { name = "brief", run = session_view("brief") },
  { name = "stats", run = session_view("stats") },
  { name = "repair", run = in_session(repair) },
  { name = "export", run = in_session(export) },
  { name = "secrets", run = secrets },
}

local NAMES = vim.tbl_map(function(subcommand)
  return subcommand.name
end, SUBCOMMANDS)

---@param call vim.api.keyset.create_user_command.command_args
function M.run(call)
  local name, words = vim.trim(call.args):match("^(%S*)%s*(.*)$")
  for _, subcommand in ipairs(SUBCOMMANDS) do
    if name == subcommand.name or name == "" then
      subcommand.run(words, { first = call.line1, last = call.line2, is_given = call.range > 0 })
      return
    end
  end
  ui.warn((":PiLsp has no subcommand '%s'. Use one of: %s."):format(name, table.concat(NAMES, ", ")))
end

---@param typed string The word at the cursor
---@param line string The command line up to the cursor
---@return string[]
function M.complete(typed, line)
  local is_first_word = line:find("Pi%a*%s+%S*$") ~= nil
  return vim.tbl_filter(function(name)
    return is_first_word and vim.startswith(name, typed)
  end, NAMES)
end

return M
