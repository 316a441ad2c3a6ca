-- Runs each line of standard input, a JSON string of Lua, and answers with a line of JSON.
-- It also takes the place of a picker plug-in, a notifier and a browser, and keeps what they were given.

Seen = { messages = {} }

function vim.notify(message)
  table.insert(Seen.messages, message)
end

function vim.ui.select(items, options, on_choice)
  Seen.picker = { prompt = options.prompt, rows = vim.tbl_map(options.format_item, items) }
  function Choose(number)
    Seen.picker = nil
    on_choice(items[number], number)
  end
end

function vim.ui.input(options, on_confirm)
  Seen.question = options
  function Answer(text)
    Seen.question = nil
    on_confirm(text)
  end
end

function vim.ui.open(path)
  Seen.opened = path
end

local unfinished = ""

local function on_stdin(channel, pieces)
  pieces[1] = unfinished .. pieces[1]
  unfinished = table.remove(pieces)
  for _, line in ipairs(pieces) do
    local ok, value = pcall(function()
      return assert(loadstring(vim.json.decode(line)))()
    end)
    vim.fn.chansend(channel, vim.json.encode({ ok = ok, value = value }) .. "\n")
  end
end

vim.api.nvim_create_autocmd("VimEnter", {
  callback = function()
    vim.fn.stdioopen({ on_stdin = vim.schedule_wrap(on_stdin) })
  end,
})
