#pragma once

#include <cuglow/memory.hpp>
#include <cuglow/ptx/detail/guard_ranges.hpp>

#include <vector>

namespace cuglow::detail {

/// What a table holds.
struct TableContents {
  ptx::RangeList ranges;
  /// Those that kernels are likely to load, for the index. They are in order, and distinct.
  std::vector<std::uint64_t> pointers;

  void clear() noexcept;
  void add(ptx::MemoryRange range);
  /// Call it after the last addition.
  void settle();
  bool operator==(const TableContents&) const = default;
};

/// A program's ranges in device memory; ptx/detail/guard_ranges.hpp has the layout. A graph may replay a
/// launch at any later time, so the table frees nothing, and keeps up every index that it has handed out.
class RangeTable {
 public:
  /// Launches must come after the work that this queues on `stream`.
  explicit RangeTable(const StreamRef& stream);

  [[nodiscard]] ptx::RangeIndex index() const noexcept;
  [[nodiscard]] bool holds_only(const TableContents& contents) const {
    return is_whole_ && contents_ == contents;
  }

  /// `stream` must come after all launches so far, and later ones after it. It allocates only if the table
  /// has to grow.
  void replace(const StreamRef& stream, const TableContents& contents);
  /// For when earlier launches may still be running: it takes nothing away, and overwrites no list that they
  /// may be searching. It waits for `stream`.
  void extend(const StreamRef& stream, const TableContents& more);

 private:
  struct List {
    DeviceBuffer<ptx::MemoryRange> memory;
    /// A running launch may be searching it.
    bool is_in_use = false;
  };
  struct Index {
    DeviceBuffer<std::byte> memory;
    std::size_t slots;
  };

  /// A list that is not in use, and has room for that many ranges. It is valid until the next call.
  List& free_list(const ContextRef& context, std::size_t ranges);
  /// Returns the address of the list that it wrote.
  CUdeviceptr write(const StreamRef& stream, const TableContents& contents);

  TableContents contents_;
  /// False if the last write failed on its way.
  bool is_whole_ = false;
  std::vector<List> lists_;
  /// By rising size.
  std::vector<Index> indices_;
  ptx::IndexWriter writer_;
};

}  // namespace cuglow::detail
