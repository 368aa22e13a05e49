/* Adds member functions to a class of torch's, without a copy of torch's header.
 *
 * Choose a member function whose name occurs once in that header, say `bool anchor() const`. While
 * the header is read, define `anchor` as THX_ADD_MEMBERS(bool, anchor, MEMBERS). The members then
 * stand in front of it. They hold no data, so the layout of the class is unchanged. If a later
 * torch drops the anchor, only the added members are lost. */
#pragma once

#define THX_ADD_MEMBERS(Result, anchor, ...) \
  thx_before_##anchor() = delete;            \
  __VA_ARGS__ Result anchor
