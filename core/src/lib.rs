//! fastload
