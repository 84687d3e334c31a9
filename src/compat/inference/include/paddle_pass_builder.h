// Paddle Inference's list of passes. Sampan has none to edit, so it stays empty. C++11.
#ifndef SAMPAN_PADDLE_PASS_BUILDER_H
#define SAMPAN_PADDLE_PASS_BUILDER_H

#include <sstream>
#include <string>
#include <vector>

namespace paddle {

class PaddlePassBuilder {
 public:
  void SetPasses(const std::vector<std::string>&) {}
  void AppendPass(const std::string&) {}
  void AppendAnalysisPass(const std::string&) {}
  void InsertPass(size_t, const std::string&) {}
  void DeletePass(const std::string&) {}
  void DeletePass(size_t) {}
  void ClearPasses() {}
  void TurnOnDebug() {}
  size_t GetPassIndex(const std::string&) const { return static_cast<size_t>(-1); }
  const std::vector<std::string>& AllPasses() const { return none_; }
  std::vector<std::string> AnalysisPasses() const { return {}; }
  std::string DebugString() const { return {}; }

 private:
  std::vector<std::string> none_;
};

class PassStrategy : public PaddlePassBuilder {};

}  // namespace paddle

#endif
