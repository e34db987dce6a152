{
  "targets": [
    {
      "target_name": "coppice",
      "type": "none",
      "actions": [
        {
          "action_name": "cargo",
          "inputs": ["Cargo.lock"],
          # Nothing writes this output, so the action always runs and Cargo decides what is stale.
          "outputs": ["<(INTERMEDIATE_DIR)/always"],
          "action": ["node", "<(module_root_dir)/native/scripts/install.js", "--from-source"]
        }
      ]
    }
  ]
}
