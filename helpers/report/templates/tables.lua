-- A pandoc filter for tables: Typst reads a cell's leading "+", "-", "=", "/" or "1." as markup,
-- which pandoc does not escape there. After an empty expression, it is text.

local function protect_start(block)
  block.content:insert(1, pandoc.RawInline("typst", "#none;"))
  return block
end

function Table(element)
  if FORMAT == "typst" then return element:walk { Plain = protect_start, Para = protect_start } end
end
